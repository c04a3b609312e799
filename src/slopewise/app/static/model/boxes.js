// The boxes of a model: each shows part of the formula, and edits it.

import { h } from "../core/dom.js";
import { send } from "../core/server.js";
import { current, passing, set, settings, ui } from "../core/store.js";
import { adder, checklist, chip, chips, field, fold, menu, select } from "../parts/fields.js";
import { cut, randomParts, spelt, variablesIn } from "./formula.js";
import * as outlines from "./outline.js";

const { edit, setOptions, termsOf } = outlines;
const FAMILIES = {
  gaussian: "Linear (a number)",
  binomial: "Logistic (yes or no)",
  poisson: "Poisson (a count)",
  negative_binomial: "Negative binomial (a count)",
  ordinal: "Ordinal (ordered categories)",
  multinomial: "Multinomial (categories)",
};
const TRANSFORMS = {
  "log(…)": "log",
  "sqrt(…)": "square root",
  "factor(…)": "categories",
  "center(…)": "centred",
  "scale(…)": "z-score",
  "poly(…, 2)": "quadratic",
  "poly(…, 3)": "cubic",
  "ns(…, 3)": "spline",
  "offset(log(…))": "exposure",
};
const OF_OUTCOMES = 3;
const TYPING_MS = 300;

/** A column as the Data screen typed it. */
export const termOf = (name) => (Object.hasOwn(ui.terms, name) ? ui.terms[name] : spelt(name));

function transform(term, columns, take, most) {
  const [name, ...others] = variablesIn(term);
  if (others.length || columns.get(name)?.type !== "number") return null;
  const forms = Object.entries(TRANSFORMS).slice(0, most).map(([form, text]) => [form.split("…").join(spelt(name)), text]);
  const custom = term === spelt(name) || forms.some(([own]) => own === term) ? [] : [[term, "as typed"]];
  return menu([[spelt(name), "as it is"], ...forms, ...custom], term, take, { "aria-label": `Transform ${name}`, class: "slight" });
}

async function chooseOutcome(name) {
  const { results, model, ...analysis } = current();
  const asked = (passing.outcome = Symbol());
  const { value } = await send("ask/column", { analysis, name });
  if (passing.outcome !== asked) return;
  const typed = termOf(name);
  const retyped = { f: value?.values.length === 2 ? "binomial" : typed.includes("levels") ? "ordinal" : "multinomial", a: "gaussian" };
  edit((outline) => {
    outlines.removeVariable(outline, name);
    outline.blocks[0].outcome = typed;
    Object.assign(outline.options, { event: null, family: typed === spelt(name) ? (value?.family ?? "gaussian") : retyped[typed[0]] });
  });
}

export function outcomeBox(outline, columns) {
  const { outcome } = outline.blocks[0];
  const names = variablesIn(outcome);
  const families = settings.choices.Family.map((family) => [family, FAMILIES[family] ?? family]);
  return h("section.stack", null,
    h("div.row", null,
      select("Outcome", [...columns.keys()], names.length === 1 ? names[0] : outcome || null, (name) => name && chooseOutcome(name), { blank: !outcome && "Choose…" }),
      transform(outcome, columns, (term) => edit((own) => (own.blocks[0].outcome = term)), OF_OUTCOMES)),
    outcome && select("Kind of model", families, outline.options.family, (family) => setOptions({ family }), { disabled: outline.mediators.length > 0 }));
}

function blockMenu(outline, term) {
  const place = outline.blocks.findIndex((each) => each.terms.includes(term));
  const numbers = [...outline.blocks.keys(), outline.blocks.length].map((own) => [own, own < outline.blocks.length ? `Block ${own + 1}` : "New block"]);
  const move = (to) => edit((own) => {
    outlines.removeTerm(own, term);
    (own.blocks[to] ??= { outcome: null, terms: [], absorbed: [] }).terms.push(term);
  });
  return menu(numbers, place, move, { "aria-label": `Block of ${term}`, class: "slight" });
}

export function predictorBox(outline, columns) {
  const outcome = variablesIn(outline.blocks[0].outcome);
  const terms = termsOf(outline, "predictors");
  const chosen = terms.flatMap((term) => variablesIn(term).slice(0, 1));
  const toggle = (name, on) => edit((own) => (on ? outlines.add(own, termOf(name)) : outlines.removeVariable(own, name)));
  const remove = (term) => {
    const [name] = variablesIn(term);
    const alone = chosen.filter((each) => each === name).length === 1;
    edit((own) => (alone ? outlines.removeVariable(own, name) : outlines.removeTerm(own, term)));
  };
  const respell = (term) => (next) => edit((own) => outlines.respell(own, (part) => (part === term ? next : part)));
  return h("section.stack", null,
    h("h2", null, "Predictors"),
    chips(terms.map((term) => chip(term, () => remove(term), transform(term, columns, respell(term))))),
    checklist("Predictors", [...columns.keys()].filter((name) => !outcome.includes(name)), chosen, toggle, (name) => columns.get(name).type));
}

export function interactionBox(outline) {
  const [singles, products] = [termsOf(outline, "predictors"), termsOf(outline, "interactions")];
  const first = [...singles, ...products].includes(passing.crossing) ? passing.crossing : singles[0];
  const key = (term) => cut(term, ":").sort().join(":");
  const seconds = singles.filter((term) => !cut(first, ":").includes(term) && !products.map(key).includes(key(`${first}:${term}`)));
  // A product of three comes with the products of two that it contains.
  const cross = (second) => edit((own) => {
    const lower = cut(first, ":").map((part) => `${part}:${second}`).filter((term) => !products.map(key).includes(key(term)));
    own.blocks.at(-1).terms.push(...lower, `${first}:${second}`);
  });
  return fold("Interactions", products.length, () => [
    chips(products.map((term) => chip(cut(term, ":").join(" × "), () => edit((own) => outlines.removeTerm(own, term))))),
    singles.length < 2
      ? h("p.hint", null, "Choose two predictors first.")
      : h("div.row", null,
          menu([...singles, ...products], first, (crossing) => set(passing, { crossing }), { "aria-label": "First of the interaction" }),
          adder("Cross with", seconds, cross)),
  ]);
}

export function blockBox(outline) {
  const terms = outline.blocks.flatMap((each) => each.terms).filter((term) => !randomParts(term));
  return fold("Blocks", outline.blocks.length > 1, () =>
    outline.mediators.length || outline.options.by ? h("p.hint", null, "Blocks do not go with mediators, or with a model for each group.")
    : terms.length < 2 ? h("p.hint", null, "Choose two predictors first.")
    : [h("p.hint", null, "Each block is tested for what it adds to those before."), chips(terms.map((term) => h("li.chip", null, h("span", null, term), blockMenu(outline, term))))]);
}

export function mediatorBox(outline, columns) {
  const mediators = outline.mediators.map((each) => variablesIn(each.outcome)[0]);
  const causes = outlines.predictorsOf(outline).filter((name) => !mediators.includes(name));
  const taken = [...mediators, outline.options.x ?? causes[0], ...variablesIn(outline.blocks[0].outcome)];
  const free = [...columns.keys()].filter((name) => !taken.includes(name));
  return fold("Mediators", mediators.length, () =>
    outline.blocks.length > 1 || outline.options.by || outline.options.family !== "gaussian" ? h("p.hint", null, "Mediators go with one linear model, without blocks.")
    : !causes.length ? h("p.hint", null, "Choose the cause as a predictor first.")
    : [
        chips(mediators.map((name) => chip(name, () => edit((own) => outlines.removeVariable(own, name))))),
        adder("Add a mediator", free, (name) => edit((own) => outlines.addMediator(own, name, termOf(name)))),
        mediators.length > 0 && select("Cause", causes, outline.options.x, (x) => setOptions({ x }), { hint: "The other predictors are covariates." }),
      ]);
}

export function formulaBox(model) {
  const take = (text) => {
    clearTimeout(passing.typing);
    passing.typing = null;
    if (current("data").model === model) outlines.changeModel(outlines.withText(model, text));
  };
  const oninput = ({ target }) => {
    clearTimeout(passing.typing);
    passing.typing = setTimeout(() => target.onchange({ target }), TYPING_MS);
  };
  const text = outlines.formulasOf(model).join("\n");
  const props = { rows: Math.max(2, text.split("\n").length), spellcheck: "false", autocapitalize: "off", placeholder: "outcome ~ predictors" };
  return h("section.formula", null,
    field("Formula", h("textarea.code", { ...props, value: text, oninput, onchange: ({ target }) => take(target.value) })));
}
