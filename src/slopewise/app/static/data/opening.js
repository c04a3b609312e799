// Open a file of data, a saved analysis or an example. Until that works, the work so far stays.

import { h } from "../core/dom.js";
import { chooseFile } from "../core/files.js";
import { attempt } from "../core/server.js";
import { commit, current, kindOf, markSafe, passing, set, settings, ui } from "../core/store.js";
import { closeDialog, openDialog } from "../parts/dialog.js";
import { button } from "../parts/fields.js";
import { tried } from "./inspecting.js";
import { askHowToRead } from "./reading.js";

const MOST_ANALYSIS_BYTES = 4_000_001;

function begin(analysis, notice) {
  const kind = kindOf(analysis);
  commit(analysis);
  markSafe(kind);
  const screen = kind === "data" && analysis.model ? "model" : kind;
  set(ui, { screen, tabs: {}, drafts: {}, terms: {}, unfolded: {} });
  set(passing, {
    notice: notice && { text: notice, bad: true },
    Predictors: "",
    "Find a column": "",
  });
}

async function read({ analysis, notice }) {
  if (!analysis.data) return begin(analysis);
  const reply = await tried(analysis.data);
  if (reply.value) begin(analysis, notice);
  else if (reply.error && analysis.data.steps) begin(analysis, notice);
  else if (reply.error)
    askHowToRead(analysis.data, (data) => begin({ ...analysis, data }, notice), reply);
}

function upload(file) {
  if (file.size > settings.upload.most)
    return set(passing, { notice: { text: settings.upload.refusal, bad: true } });
  return attempt(`upload?name=${encodeURIComponent(file.name)}`, file, `Opening ${file.name}`);
}

/** A saved analysis holds no rows, so it needs its file again. */
function findData(analysis) {
  const adopt = async (data) => {
    const opened =
      data && (await attempt("ask/adopt", { analysis, file: data.file, sha256: data.sha256 }));
    if (!opened) return;
    closeDialog();
    await read(opened);
  };
  const open = current("data")?.data;
  if (open && open.sha256 === analysis.data.sha256) return adopt(open);
  openDialog("Find the data", () => [
    h(
      "p",
      null,
      `This analysis is of ${analysis.data.file}. It holds no rows, so choose that file again.`,
    ),
    h(
      "div.actions",
      null,
      button("Choose the data file", () => chooseFile(async (file) => adopt(await upload(file))), {
        class: "primary",
      }),
      open && button(`Use the open ${open.file}`, () => adopt(open)),
    ),
  ]);
}

export async function openFile(file) {
  if (/\.json$/i.test(file.name)) {
    const saved = await attempt("ask/parse", {
      text: await file.slice(0, MOST_ANALYSIS_BYTES).text(),
    });
    if (saved) await (saved.analysis.data ? findData(saved.analysis) : read(saved));
    return;
  }
  const data = await upload(file);
  if (data) await read({ analysis: { ...settings.blank, data } });
}

/** With no example named, the file that the command was given. */
export async function openKnown(example) {
  const opened = await attempt("open", { example }, "Opening the data");
  if (opened) await (opened.wanting ? findData(opened.analysis) : read(opened));
}
