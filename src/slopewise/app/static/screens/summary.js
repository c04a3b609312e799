// A model from summary statistics.

import { h } from "../core/dom.js";
import { change, commit, current, lean, settings } from "../core/store.js";
import { overview, predict } from "../model/views.js";
import { button, entry, number, numberEntry } from "../parts/fields.js";
import { emptyResults, results } from "../parts/results.js";

const FIGURES = { means: "Mean", sds: "SD", slopes: "Slope", betas: "Beta" };
const BLANK = { call: "from_summary", outcome: "y", predictors: ["x"] };
const EXAMPLE = {
  call: "from_summary",
  outcome: "score",
  predictors: ["hours"],
  means: { score: 70, hours: 10 },
  sds: { score: 12, hours: 4 },
  correlations: [["score", "hours", 0.5]],
  n: 80,
};
const VIEWS = {
  Results: (context) =>
    overview({
      ...context,
      draft: { ...(!current().results && { working: true }), ...context.draft },
    }),
  Predict: predict,
  "Every figure": () => ({ calls: [{ call: "figures" }] }),
};

const setModel = (parts) => change({ model: lean({ ...current().model, ...parts }) });

/** A new name of null takes the variable out. */
function rename(model, predictors, old, name) {
  const named = (each) => (each === old ? name : each);
  const renamed = (values = {}) =>
    Object.fromEntries(
      Object.entries(values)
        .map(([key, value]) => [named(key), value])
        .filter(([key]) => key),
    );
  setModel({
    outcome: named(model.outcome),
    predictors: predictors.map(named).filter(Boolean),
    correlations: model.correlations
      ?.map(([a, b, r]) => [named(a), named(b), r])
      .filter(([a, b]) => a && b),
    ...Object.fromEntries(Object.keys(FIGURES).map((kind) => [kind, renamed(model[kind])])),
  });
}

function variable(model, predictors, name, place) {
  const take = (next) =>
    next && ![model.outcome, ...predictors].includes(next)
      ? rename(model, predictors, name, next)
      : setModel({});
  const kinds = Object.entries(FIGURES).slice(0, place ? 4 : 2);
  const title = place ? `Predictor ${place}` : "Outcome";
  return h(
    "section.stack",
    null,
    h(
      "div.between",
      null,
      h("h2", null, title),
      place > 0 &&
        predictors.length > 1 &&
        button("Remove", () => rename(model, predictors, name, null), {
          class: "quiet",
          "aria-label": `Remove ${name}`,
        }),
    ),
    entry(name, take, { "aria-label": `Name of ${title.toLowerCase()}` }),
    h(
      "div.row",
      null,
      kinds.map(([kind, text]) =>
        h(
          "label.field",
          null,
          h("span", null, text),
          numberEntry(
            model[kind]?.[name],
            (value) => setModel({ [kind]: lean({ ...model[kind], [name]: value }) }),
            { "aria-label": `${text} of ${name}` },
          ),
        ),
      ),
    ),
  );
}

function correlations(model, names) {
  const given = model.correlations ?? [];
  return names.flatMap((a, place) =>
    names.slice(place + 1).map((b) => {
      const own = (pair) => pair.includes(a) && pair.includes(b);
      const take = (r) =>
        setModel({
          correlations: [...given.filter((pair) => !own(pair)), ...(r === null ? [] : [[a, b, r]])],
        });
      return number(`${a} with ${b}`, given.find(own)?.[2], take, { min: -1, max: 1 });
    }),
  );
}

export function summaryScreen() {
  if (!current()) commit({ ...settings.blank, model: BLANK });
  const { model } = current();
  const mentioned = [
    ...Object.keys(FIGURES).flatMap((kind) => Object.keys(model[kind] ?? {})),
    ...(model.correlations ?? []).flatMap((pair) => pair.slice(0, 2)),
  ];
  const predictors =
    model.predictors ?? [...new Set(mentioned)].filter((name) => name !== model.outcome);
  const names = [model.outcome, ...predictors];
  const fresh = [...Array(names.length + 2).keys()]
    .map((place) => `x${place + 2}`)
    .find((name) => !names.includes(name));
  return h(
    "div.workspace",
    null,
    h(
      "aside.panel",
      { "aria-label": "Summary statistics" },
      h(
        "section.stack",
        null,
        h("h1", null, "From summary statistics"),
        h("p.hint", null, "Enter whatever a paper or an exercise gives, and leave the rest empty."),
        button("Fill in a made-up example", () => change({ model: EXAMPLE })),
      ),
      h(
        "div",
        null,
        names.map((name, place) => variable(model, predictors, name, place)),
      ),
      h(
        "section.stack",
        null,
        button("Add a predictor", () => setModel({ predictors: [...predictors, fresh] })),
      ),
      h(
        "section.stack",
        null,
        h("h2", null, "Correlations"),
        h("div.grid", null, correlations(model, names)),
      ),
      h(
        "section.grid",
        null,
        number("Sample size", model.n, (n) => setModel({ n })),
        number("Intercept", model.intercept, (intercept) => setModel({ intercept })),
        number("R²", model.r_squared, (value) => setModel({ r_squared: value })),
      ),
    ),
    model.slopes || model.betas || model.correlations || model.r_squared
      ? results(VIEWS, { names: predictors })
      : emptyResults(
          "Enter the figures that you have",
          "A slope, a beta or a correlation is enough to start. The rest is worked out, step by step.",
        ),
  );
}
