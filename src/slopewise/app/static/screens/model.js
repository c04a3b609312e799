// The Model screen: the boxes beside their results.

import { h } from "../core/dom.js";
import { current } from "../core/store.js";
import { columnsOf, inspected } from "../data/inspecting.js";
import { formulaBox, outcomeBox, predictorBox } from "../model/boxes.js";
import { variablesIn } from "../model/formula.js";
import { groupBox, optionBox, valuesOf, weightBox } from "../model/options.js";
import { formulasOf, outlineOf, termsOf } from "../model/outline.js";
import { blockBox, interactionBox, mediatorBox } from "../model/structure.js";
import { viewsOf } from "../model/views.js";
import { awaited } from "../parts/answers.js";
import { emptyResults, results } from "../parts/results.js";

export function modelScreen() {
  const [{ model }, reply] = [current(), inspected()];
  if (!reply.value) return h("div.start", null, awaited(reply));
  const [columns, outline] = [columnsOf(reply), outlineOf(model)];
  const terms = [...termsOf(outline, "predictors"), ...termsOf(outline, "interactions")];
  const isFactor = (name) => {
    const term = terms.find((each) => variablesIn(each)[0] === name) ?? "";
    return (
      /^(factor|as\.factor|C)\(/.test(term) ||
      (!term.startsWith("as.numeric(") && /factor|logical/.test(columns.get(name)?.type))
    );
  };
  const context = {
    outline,
    isFactor,
    names: variablesIn(terms.join(" + ")).filter((name) => columns.has(name)),
    usual(name) {
      const { type, mean } = columns.get(name);
      if (isFactor(name))
        return valuesOf(name).slice(0, name === context.names.find(isFactor) ? undefined : 1);
      return type === "number" ? [Number(mean.toPrecision(3))] : null;
    },
  };
  const begun = /^\s*[^~\s]/.test(formulasOf(model)[0]);
  return h(
    "div.workspace",
    null,
    h(
      "aside.panel",
      { "aria-label": "Model" },
      h("h1.unseen", null, "Model"),
      formulaBox(model),
      outcomeBox(outline, columns),
      predictorBox(outline, columns),
      interactionBox(outline),
      blockBox(outline),
      groupBox(outline, columns),
      mediatorBox(outline, columns),
      weightBox(outline, columns),
      optionBox(outline, isFactor),
    ),
    begun
      ? results(viewsOf(model, outline), context)
      : emptyResults(
          "Choose an outcome",
          "It is the variable that you want to explain. Then tick its predictors, and the results will appear here.",
        ),
  );
}
