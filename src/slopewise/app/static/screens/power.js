// Plan a study: any two of the effect, the sample size and the power give the third.

import { h } from "../core/dom.js";
import { change, commit, current, lean, settings } from "../core/store.js";
import { number, segments, select } from "../parts/fields.js";
import { results } from "../parts/results.js";

const USUAL = { f_squared: 0.15, n: 100, power: 0.8 };
const NO_EFFECT = { f_squared: null, r_squared: null, delta_r_squared: null };
const SOUGHT = [
  ["n", "Sample size"],
  ["power", "Power"],
  ["effect", "Effect"],
];
const VIEWS = {
  Results: () => ({ calls: [{ call: "overview" }, { call: "plot" }] }),
  Curve: () => ({ calls: [{ call: "curve" }] }),
};

export function powerScreen() {
  if (!current())
    commit({
      ...settings.blank,
      model: { call: "power", predictors: 3, f_squared: USUAL.f_squared, power: USUAL.power },
    });
  const { model } = current();
  const setModel = (parts) => change({ model: lean({ ...model, ...parts }) });
  const measure = ["f_squared", "r_squared"].find((name) => name in model);
  const sought = !measure ? "effect" : "n" in model ? "power" : "n";
  const seek = (next) =>
    setModel({
      ...(sought === "effect" ? { f_squared: USUAL.f_squared } : { [sought]: USUAL[sought] }),
      ...(next === "effect" ? NO_EFFECT : { [next]: null }),
    });
  // Emptying one of the two givens would change the question, so it keeps its last value.
  const given = (label, name) =>
    number(label, model[name], (value) => setModel({ [name]: value ?? model[name] }));
  const optional = (label, name, placeholder) =>
    number(label, model[name], (value) => setModel({ [name]: value }), { placeholder });
  return h(
    "div.workspace",
    null,
    h(
      "aside.panel",
      { "aria-label": "Plan" },
      h(
        "section.stack",
        null,
        h("h1", null, "Plan a study"),
        h("h2", null, "Find the"),
        segments("Find the", SOUGHT, sought, seek),
      ),
      h(
        "section.stack",
        null,
        measure &&
          select(
            "Effect given as",
            [
              ["f_squared", "Cohen's f²"],
              ["r_squared", "R²"],
            ],
            measure,
            (name) => setModel({ ...NO_EFFECT, [name]: USUAL.f_squared }),
          ),
        measure && given(measure === "f_squared" ? "f²" : "R² of the whole model", measure),
        measure === "r_squared" &&
          optional("R² that the tested predictors add", "delta_r_squared", "All of it"),
        sought !== "n" && given("Sample size", "n"),
        sought !== "power" && given("Power", "power"),
      ),
      h(
        "section.grid",
        null,
        given("Predictors", "predictors"),
        optional("Of which tested", "tested", "All"),
        optional("Alpha", "alpha", "0.05"),
        optional("Dropout", "dropout", "Such as 0.1"),
      ),
    ),
    results(VIEWS, {}),
  );
}
