// A stored model as the boxes see it, and the edits that they make.

import { change, current, lean } from "../core/store.js";
import { boxOf, cut, joined, pieces, randomParts, spelt, variablesIn } from "./formula.js";

export const formulasOf = (model) => model?.blocks ?? model?.formulas ?? [model?.formula ?? ""];

/** `blocks` always has the outcome's equation first. `mediators` are the other equations. */
export function outlineOf(model = { call: "lm" }) {
  const { call, formula, blocks, formulas, ...options } = model;
  const equations = formulasOf(model).map(pieces);
  const mediators = call === "mediate" ? equations.splice(0, equations.length - 1) : [];
  equations[0].outcome ??= "";
  return { blocks: equations, mediators, options: { family: "gaussian", ...options } };
}

export const equationsOf = (outline) => [...outline.mediators, ...outline.blocks];
export const termsOf = (outline, box) =>
  outline.blocks.flatMap((each) => each.terms).filter((term) => boxOf(term) === box);
export const predictorsOf = (outline) => [
  ...new Set(
    termsOf(outline, "predictors")
      .filter((term) => !/^(offset\(|-)/.test(term))
      .flatMap((term) => variablesIn(term).slice(0, 1)),
  ),
];

/** The call for these formulas, without the options that it does not take. */
export function modelOf(
  formulas,
  { family, event, firth, by, x, draws, seed, ...options },
  mediation,
) {
  const used = new Set(formulas.flatMap(variablesIn));
  const ofUsed = (given = {}) =>
    Object.fromEntries(Object.entries(given).filter(([name]) => used.has(name)));
  options = {
    ...options,
    coding: lean(ofUsed(options.coding)),
    reference: lean(ofUsed(options.reference)),
  };
  if (options.weights == null) options.weight_type = null;
  if (mediation) {
    const causes = variablesIn(pieces(formulas[0]).terms.join(" + "));
    return lean({
      call: "mediate",
      formulas,
      x: causes.includes(x) ? x : causes[0],
      draws,
      seed,
      ...options,
    });
  }
  if (family !== "gaussian")
    options = { family, ...(family === "binomial" && { event, firth }), ...options };
  if (formulas.length > 1) return lean({ call: "blocks", blocks: formulas, ...options });
  return {
    call: by ? "lm_by" : family === "gaussian" ? "lm" : "glm",
    formula: formulas[0],
    ...lean({ by, ...options }),
  };
}

export function edited(model, edit) {
  const outline = outlineOf(model);
  edit(outline);
  outline.blocks = outline.blocks.filter((each, place) => !place || each.terms.length);
  for (const equation of equationsOf(outline)) equation.terms = [...new Set(equation.terms)];
  return modelOf(equationsOf(outline).map(joined), outline.options, outline.mediators.length > 0);
}

export const withOptions = (model, parts) =>
  modelOf(formulasOf(model), { ...outlineOf(model).options, ...parts }, model?.call === "mediate");

/** Later lines are blocks of terms or, if each has an outcome of its own, a mediation. */
export function withText(model, text) {
  const lines = text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
  const outcomes = new Set(lines.map((line) => pieces(line).outcome));
  const mediation = lines.length > 1 && outcomes.size === lines.length && !outcomes.has(null);
  return modelOf(lines.length ? lines : [""], outlineOf(model).options, mediation);
}

export const changeModel = (model) =>
  change({ model, ...(model.call === "mediate" && { scale: null }) });
export const edit = (action) => changeModel(edited(current().model, action));
export const setOptions = (parts) => changeModel(withOptions(current().model, parts));

/** A predictor goes into the last block, and into each mediator's equation. */
export function add(outline, term) {
  for (const equation of [...outline.mediators, outline.blocks.at(-1)]) equation.terms.push(term);
}

/** Give each part of a term a new spelling. A term goes if `respell` gives null for any part. */
export function respell(outline, spelling) {
  const product = (term) => {
    const parts = cut(term, ":").map(spelling);
    return parts.includes(null) ? null : parts.join(":");
  };
  const whole = (term) => {
    const random = randomParts(term);
    if (!random) return product(term);
    const left = cut(random.left, "+").map(product).filter(Boolean).join(" + ");
    return `(${left || 1} ${random.bar} ${random.group})`;
  };
  for (const equation of equationsOf(outline))
    equation.terms = equation.terms.map(whole).filter(Boolean);
}

export function removeVariable(outline, name) {
  outline.mediators = outline.mediators.filter((each) => variablesIn(each.outcome)[0] !== name);
  respell(outline, (part) => (variablesIn(part)[0] === name ? null : part));
  if (outline.mediators.some((each) => !each.terms.length)) outline.mediators = [];
}

export function removeTerm(outline, term) {
  for (const equation of equationsOf(outline))
    equation.terms = equation.terms.filter((each) => each !== term);
}

/** Whether a term is a column, perhaps given another type. */
export const isColumn = (term, name) =>
  term === spelt(name) ||
  (/^(factor|as\.numeric)\(/.test(term) && variablesIn(term).join() === name);

export function retype(outline, name, term) {
  respell(outline, (part) => (isColumn(part, name) ? term : part));
  for (const each of equationsOf(outline))
    if (each.outcome && isColumn(each.outcome, name)) each.outcome = term;
}

export function addMediator(outline, name, term) {
  const known = [name, ...outline.mediators.flatMap((each) => variablesIn(each.outcome))];
  const [last] = outline.blocks;
  const terms = last.terms.filter((each) => !variablesIn(each).some((own) => known.includes(own)));
  for (const other of outline.mediators)
    other.terms = other.terms.filter((each) => !variablesIn(each).includes(name));
  outline.mediators.push({ outcome: term, terms, absorbed: [] });
  last.terms.push(term);
}
