// The results of an analysis, under tabs. What has been looked at is listed in the analysis.

import { h } from "../core/dom.js";
import { answer } from "../core/server.js";
import {
  change,
  commit,
  current,
  kindShown,
  lean,
  same,
  set,
  settings,
  ui,
} from "../core/store.js";
import { awaited, picture, prose, saving } from "./answers.js";
import { menu, segments, tabs, worded } from "./fields.js";

const LEVELS = [0.8, 0.9, 0.95, 0.99].map((level) => [level, `${level * 100}% intervals`]);
const NOT_TABLES = ["overview", "summary"];
export const OF_DATA = ["describe", "correlations", "reliability"];

/** A later call of the same name takes an earlier one's place. */
const slotOf = (call) => `${call.call} ${call.kind ?? ""}`;

function record(call) {
  const results = current().results ?? [];
  const place = results.findIndex((each) => slotOf(each) === slotOf(call));
  if (same(results[place], call)) return;
  commit(
    { ...current(), results: place < 0 ? [...results, call] : results.with(place, call) },
    { undoable: false },
  );
}

/** Each call waits for the one before, so text comes first and one fault is reported once. */
export function answers(name, calls) {
  let before = {};
  return calls.map(lean).map((call, place) => {
    if (before.error || before.cancelled) return null;
    const { results, model, scale, ...rest } = current();
    const analysis = OF_DATA.includes(call.call) ? rest : { ...rest, model, scale };
    const drawing = call.call === "plot";
    const options = { label: drawing ? "Drawing" : "Calculating", wait: before.pending };
    const reply = (before = answer(
      `${name} ${place} ${drawing}`,
      "result",
      { analysis, call },
      options,
    ));
    if (reply.value && !reply.pending) record(call);
    // Not every model has the figure that a view would add to its text.
    if (drawing && place && reply.error) return null;
    const tabular = !NOT_TABLES.includes(call.call);
    return awaited(
      reply,
      drawing
        ? picture(call)
        : (value) => [prose(value), tabular && saving(call, [".docx", ".xlsx", ".csv"])],
    );
  });
}

function units() {
  const { scale } = current();
  const choices = [
    ["original", "Original units"],
    ["center", "Centred"],
    ["standardize", "Standard units"],
  ];
  return [
    segments("Units", choices, scale?.call ?? "original", (call) =>
      change({ scale: call === "original" ? null : { call } }),
    ),
    scale?.call === "standardize" &&
      menu(
        worded(settings.choices.Method),
        scale.method,
        (method) => change({ scale: lean({ ...scale, method }) }),
        { blank: "Usual method", "aria-label": "Method of standardising" },
      ),
  ];
}

/**
 * A view gives its `controls` and `calls`. It gets the choices made in it, a function to change
 * them, and one to find a call among the analysis's results, such as those of a reopened file.
 */
export function viewed(place, views, context) {
  const names = Object.keys(views);
  const chosen = names.includes(ui.tabs[place]) ? ui.tabs[place] : names[0];
  const name = `${place} ${chosen}`;
  const draft = ui.drafts[name] ?? {};
  const earlier = (...calls) =>
    current().results?.findLast((each) => calls.includes(each.call)) ?? {};
  const choose = (parts) => set(ui.drafts, { [name]: { ...draft, ...parts } });
  const { controls, calls = [], body } = views[chosen]({ ...context, draft, choose, earlier });
  return [
    names.length > 1 && tabs("Results", names, chosen, (next) => set(ui.tabs, { [place]: next })),
    h(
      "div.sheet",
      { role: names.length > 1 && "tabpanel", "aria-label": chosen },
      controls && h("div.controls", null, controls),
      body,
      answers(name, calls),
    ),
  ];
}

export function results(views, context) {
  const { model, level = 0.95 } = current();
  return h(
    "section.results",
    { id: "results", tabindex: -1, "aria-label": "Results" },
    model.call !== "power" &&
      h(
        "div.toolbar",
        null,
        h("div.actions", null, model.call !== "mediate" && units()),
        menu(LEVELS, level, (own) => change({ level: own === 0.95 ? null : own }), {
          "aria-label": "Confidence level",
        }),
      ),
    viewed(kindShown(), views, context),
  );
}

export const emptyResults = (title, text) =>
  h(
    "section.results",
    { id: "results", tabindex: -1, "aria-label": "Results" },
    h(
      "div.sheet.empty",
      null,
      h("img", { src: "mark.svg", alt: "" }),
      h("h2", null, title),
      h("p", null, text),
    ),
  );
