// The Model screen: the boxes beside their results.

import { h } from "../core/dom.js";
import { current } from "../core/store.js";
import { columnsOf, inspected } from "../data/inspecting.js";
import * as boxes from "../model/boxes.js";
import { variablesIn } from "../model/formula.js";
import { groupBox, optionBox, valuesOf, weightBox } from "../model/options.js";
import { formulasOf, outlineOf, termsOf } from "../model/outline.js";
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
    return /^(factor|as\.factor|C)\(/.test(term) || (!term.startsWith("as.numeric(") && /factor|logical/.test(columns.get(name)?.type));
  };
  const context = {
    outline,
    isFactor,
    names: variablesIn(terms.join(" + ")).filter((name) => columns.has(name)),
    example: (name) => (isFactor(name) ? valuesOf(name).join(", ") : ""),
  };
  const begun = /^\s*[^~\s]/.test(formulasOf(model)[0]);
  return h("div.workspace", null,
    h("aside.panel", { "aria-label": "Model" },
      h("h1.unseen", null, "Model"),
      boxes.formulaBox(model),
      boxes.outcomeBox(outline, columns),
      boxes.predictorBox(outline, columns),
      boxes.interactionBox(outline),
      boxes.blockBox(outline),
      groupBox(outline, columns),
      boxes.mediatorBox(outline, columns),
      weightBox(outline, columns),
      optionBox(outline, isFactor)),
    begun
      ? results(viewsOf(model, outline), context)
      : emptyResults("Choose an outcome", "It is the variable that you want to explain. Then tick its predictors, and the results will appear here."));
}
