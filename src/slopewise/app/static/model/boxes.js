// The formula, and the boxes for its outcome and predictors. Each edits the others.

import { h } from "../core/dom.js";
import { send } from "../core/server.js";
import { current, passing, settings, ui } from "../core/store.js";
import { checklist, chip, chips, field, menu, openOnKey, select } from "../parts/fields.js";
import { spelt, variablesIn } from "./formula.js";
import * as outlines from "./outline.js";

const { changeModel, edit, setOptions, termsOf } = outlines;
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
  const forms = Object.entries(TRANSFORMS)
    .slice(0, most)
    .map(([form, text]) => [form.split("…").join(spelt(name)), text]);
  const custom =
    term === spelt(name) || forms.some(([own]) => own === term) ? [] : [[term, "as typed"]];
  return menu([[spelt(name), "as it is"], ...forms, ...custom], term, take, {
    "aria-label": `Transform ${name}`,
    class: "slight",
  });
}

/** The server suggests one for the column as it was read, which the user may have retyped. */
function suggestedFamily(term, column) {
  if (!column || term.startsWith("as.numeric(")) return "gaussian";
  if (!term.startsWith("factor(")) return column.family;
  return column.values.length === 2
    ? "binomial"
    : term.includes("levels = ")
      ? "ordinal"
      : "multinomial";
}

async function chooseOutcome(name) {
  const { results, model, ...analysis } = current();
  const asked = (passing.outcome = Symbol());
  const { value } = await send("ask/column", { analysis, name });
  if (passing.outcome !== asked) return;
  const typed = termOf(name);
  edit((outline) => {
    outlines.removeVariable(outline, name);
    outline.blocks[0].outcome = typed;
    Object.assign(outline.options, { event: null, family: suggestedFamily(typed, value) });
  });
}

export function outcomeBox(outline, columns) {
  const { outcome } = outline.blocks[0];
  const names = variablesIn(outcome);
  const families = settings.choices.Family.map((family) => [family, FAMILIES[family] ?? family]);
  return h(
    "section.stack",
    null,
    h(
      "div.row",
      null,
      select(
        "Outcome",
        [...columns.keys()],
        names.length === 1 ? names[0] : outcome || null,
        (name) => name && chooseOutcome(name),
        { blank: !outcome && "Choose…", onkeydown: openOnKey },
      ),
      transform(
        outcome,
        columns,
        (term) => edit((own) => (own.blocks[0].outcome = term)),
        OF_OUTCOMES,
      ),
    ),
    outcome &&
      select(
        "Kind of model",
        families,
        outline.options.family,
        (family) => setOptions({ family }),
        { disabled: outline.mediators.length > 0 },
      ),
  );
}

export function predictorBox(outline, columns) {
  const outcome = variablesIn(outline.blocks[0].outcome);
  const terms = termsOf(outline, "predictors");
  const chosen = terms
    .filter((term) => !term.startsWith("-"))
    .flatMap((term) => variablesIn(term).slice(0, 1));
  const toggle = (name, on) =>
    edit((own) => (on ? outlines.add(own, termOf(name)) : outlines.removeVariable(own, name)));
  const remove = (term) => {
    const [name] = variablesIn(term);
    const alone = !term.startsWith("-") && chosen.filter((each) => each === name).length === 1;
    edit((own) => (alone ? outlines.removeVariable(own, name) : outlines.removeTerm(own, term)));
  };
  const respell = (term) => (next) =>
    edit((own) => outlines.respell(own, (part) => (part === term ? next : part)));
  return h(
    "section.stack",
    null,
    h("h2", null, "Predictors"),
    checklist(
      "Predictors",
      [...columns.keys()].filter((name) => !outcome.includes(name)),
      chosen,
      toggle,
      (name) => columns.get(name).type,
    ),
    chips(
      terms.map((term) => chip(term, () => remove(term), transform(term, columns, respell(term)))),
    ),
  );
}

export function formulaBox(model) {
  const take = (text) => {
    clearTimeout(passing.typing);
    changeModel(outlines.withText(current("data").model, text));
  };
  const oninput = ({ target }) => {
    clearTimeout(passing.typing);
    passing.typing = setTimeout(() => target.isConnected && take(target.value), TYPING_MS);
  };
  const text = outlines.formulasOf(model).join("\n");
  const props = {
    rows: Math.max(2, text.split("\n").length),
    spellcheck: "false",
    autocapitalize: "off",
    placeholder: "outcome ~ predictors",
  };
  return h(
    "section.formula",
    null,
    field(
      "Formula",
      h("textarea.code", {
        ...props,
        value: text,
        oninput,
        onchange: ({ target }) => take(target.value),
      }),
    ),
  );
}
