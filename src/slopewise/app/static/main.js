// The frame around the screens: the header, notices, progress, and keys that work everywhere.

import { h, render } from "./core/dom.js";
import { chooseFile } from "./core/files.js";
import { cancelAll, send, slowest, sweep } from "./core/server.js";
import {
  current,
  drawWith,
  history,
  passing,
  redo,
  resumed,
  sameChoices,
  set,
  settings,
  ui,
  undo,
} from "./core/store.js";
import { openFile, openKnown } from "./data/opening.js";
import { dialog } from "./parts/dialog.js";
import { button } from "./parts/fields.js";
import { dataScreen } from "./screens/data.js";
import { modelScreen } from "./screens/model.js";
import { powerScreen } from "./screens/power.js";
import { startScreen } from "./screens/start.js";
import { summaryScreen } from "./screens/summary.js";
import { takeAway } from "./screens/takeaway.js";

const SCREENS = {
  start: startScreen,
  data: dataScreen,
  model: modelScreen,
  from_summary: summaryScreen,
  power: powerScreen,
};
const go = (screen) => (set(ui, { screen }), set(passing, { notice: null }));

function header() {
  const link = (screen, label, disabled) =>
    button(label, () => go(screen), {
      disabled,
      "aria-current": ui.screen === screen ? "page" : null,
    });
  return h(
    "header",
    null,
    button([h("img", { src: "mark.svg", alt: "" }), "slopewise"], () => go("start"), {
      class: "brand",
    }),
    h(
      "nav",
      { "aria-label": "Screens" },
      link("data", "Data", !current("data")),
      link("model", "Model", !current("data")),
      link("from_summary", "Summaries"),
      link("power", "Power"),
    ),
    h(
      "div.actions",
      null,
      button("Undo", undo, { class: "quiet", disabled: !history.past.length }),
      button("Redo", redo, { class: "quiet", disabled: !history.future.length }),
      button("Open", () => chooseFile(openFile)),
      button("Take away", takeAway, { class: "primary", disabled: ui.screen === "start" }),
    ),
  );
}

function notice() {
  const own = passing.notice;
  // Once something else has changed, Undo would no longer undo the advice.
  if (!own || (own.undoes && !sameChoices(own.undoes, current()))) return null;
  const dismiss = () => set(passing, { notice: null });
  return h(
    "div.notice",
    { role: own.bad ? "alert" : "status", class: own.bad ? "bad" : "" },
    h("p", null, own.text),
    own.undoes && button("Undo this", undo),
    button("×", dismiss, { class: "remove", "aria-label": "Dismiss" }),
  );
}

function status() {
  const job = slowest();
  return h(
    "div.status",
    null,
    notice(),
    h(
      "div",
      { role: "status" },
      passing.toast && h("div.notice", null, h("p", null, passing.toast)),
    ),
    job &&
      h(
        "div.notice",
        null,
        h("progress", { "aria-label": job.label }),
        h("p", null, `${job.label}…`, job.seconds > 1 && ` ${job.seconds} s`),
        button("Cancel", cancelAll, { "aria-label": "Cancel the work" }),
      ),
  );
}

drawWith(() => {
  const screen = SCREENS[ui.screen]();
  render(document.getElementById("app"), [
    ui.screen !== "start" &&
      button("Skip to the results", () => document.getElementById("results")?.focus(), {
        class: "skip",
      }),
    header(),
    h("main", { key: ui.screen, class: passing.dragging ? "dragging" : "" }, screen),
    !passing.dialog && status(),
    dialog(status()),
  ]);
  sweep();
});

addEventListener("keydown", (event) => {
  const typing = event.target.matches?.("textarea, input:not([type=checkbox], [type=radio])");
  if (
    !(event.ctrlKey || event.metaKey) ||
    event.key.toLowerCase() !== "z" ||
    typing ||
    passing.dialog
  )
    return;
  event.preventDefault();
  (event.shiftKey ? redo : undo)();
});

for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (passing.dragging !== (name === "dragover")) set(passing, { dragging: name === "dragover" });
    if (name === "drop" && event.dataTransfer.files[0]) openFile(event.dataTransfer.files[0]);
  });
}

if (settings.given && !resumed) await openKnown();
if (!current()?.model) send("ask/warm", {}, { label: null });
