// Apply the library's advice to an analysis.

import { lean, same } from "../core/store.js";
import { cut, randomParts, variablesIn } from "./formula.js";
import { edited, formulasOf, modelOf, outlineOf, retype, termsOf, withOptions } from "./outline.js";

const SPOKEN = { na: "missing code", se: "standard errors", cluster: "clusters of" };
const LISTS = ["na", "keep_rows", "drop_rows"];

export function readingWith(read = {}, advised) {
  const added = ([name, value]) => [
    name,
    LISTS.includes(name) ? [...new Set([read[name] ?? [], value].flat())] : value,
  ];
  return { ...read, ...Object.fromEntries(Object.entries(advised).map(added)) };
}

function withTerm(outline, term) {
  const [name] = variablesIn(term);
  const last = outline.blocks.at(-1);
  const swap = (old, ...terms) =>
    (last.terms = last.terms.flatMap((each) => (each === old ? terms : [each])));
  if (randomParts(term)) {
    if (!termsOf(outline, "random").length && !outline.mediators.length) last.terms.push(term);
  } else if (term.startsWith("I(")) swap(term.slice(2, -1), cut(term.slice(2, -1), "^")[0], term);
  else if (term.startsWith("within(")) swap(name, ...cut(term, "+"));
  else retype(outline, name, term);
}

/** The parts of an analysis after some advice, or null if it would change nothing. */
export function advised({ data, model, scale }, advice) {
  const changed = (name, before, after) => (same(before, after) ? null : { [name]: after });
  if (!data) return null;
  if (advice.read)
    return changed("data", data, lean({ ...data, read: readingWith(data.read, advice.read) }));
  if (advice.step) return { data: { ...data, steps: [...(data.steps ?? []), advice.step] } };
  if (!model) return null;
  if (advice.scale) return model.call === "mediate" ? null : changed("scale", scale, advice.scale);
  if (advice.model)
    return changed("model", withOptions(model, {}), withOptions(model, advice.model));
  if (advice.term)
    return changed(
      "model",
      edited(model, () => {}),
      edited(model, (own) => withTerm(own, advice.term)),
    );
  if (formulasOf(model).length > 1) return null;
  return changed("model", model, modelOf([advice.formula], outlineOf(model).options));
}

export function labelOf({ read, step, model, scale, term, formula }) {
  if (step) return `Keep rows where ${step.condition}`;
  if (read?.drop_rows || read?.keep_rows)
    return `${read.drop_rows ? "Leave out" : "Keep"} row ${read.drop_rows ?? read.keep_rows}`;
  if (term || formula) return `Use ${term ?? formula}`;
  const [name, value] = Object.entries(read ?? model ?? { method: scale.method })[0];
  return `Use ${SPOKEN[name] ?? name.replace("_", " ")} ${value}`;
}
