// The boxes for groups, weights and the rarer options of a fit.

import { h } from "../core/dom.js";
import { answer } from "../core/server.js";
import { current, settings } from "../core/store.js";
import { adder, chip, chips, fold, number, select, tick } from "../parts/fields.js";
import { cut, randomParts, spelt, variablesIn } from "./formula.js";
import { edit, predictorsOf, removeTerm, setOptions, termsOf } from "./outline.js";

/** The values of a column, once they are known, if they are few. */
export function valuesOf(name) {
  const analysis = { ...settings.blank, data: current("data").data };
  const { value, pending } = answer(`values ${name}`, "column", { analysis, name });
  return pending ? [] : (value?.values ?? []);
}

function randomChip(outline, term) {
  const { left, bar, group } = randomParts(term);
  const slopes = termsOf(outline, "predictors").filter((each) => !cut(left, "+").includes(each));
  const widen = (slope) =>
    edit((own) => {
      for (const block of own.blocks)
        block.terms = block.terms.map((each) =>
          each === term ? `(${left} + ${slope} ${bar} ${group})` : each,
        );
    });
  const more = adder("Add a slope", slopes, widen, {
    "aria-label": `Add a random slope for ${group}`,
    class: "slight",
  });
  return chip(term, () => edit((own) => removeTerm(own, term)), more);
}

export function groupBox(outline, columns) {
  const names = [...columns.keys()];
  const [random, { absorbed }, { by }] = [
    termsOf(outline, "random"),
    outline.blocks[0],
    outline.options,
  ];
  const clusters = [outline.options.cluster ?? []].flat();
  const setAbsorbed = (next) => edit((own) => (own.blocks[0].absorbed = next));
  return fold("Groups", random.length || absorbed.length || clusters.length || by, () => [
    h("p.hint", null, "For rows that share a person, class or site."),
    chips([
      random.map((term) => randomChip(outline, term)),
      absorbed.map((term) =>
        chip(`absorbed: ${term}`, () => setAbsorbed(absorbed.filter((each) => each !== term))),
      ),
      clusters.map((name) =>
        chip(`clustered: ${name}`, () =>
          setOptions({ cluster: clusters.filter((each) => each !== name) }),
        ),
      ),
    ]),
    adder("Random intercept", names, (name) =>
      edit((own) => own.blocks[0].terms.push(`(1 | ${spelt(name)})`)),
    ),
    adder("Absorb fixed effects", names, (name) => setAbsorbed([...absorbed, spelt(name)])),
    adder("Cluster the errors", names, (name) => setOptions({ cluster: [...clusters, name] })),
    select("A model for each group of", names, by, (name) => setOptions({ by: name }), {
      blank: "None",
      disabled: outline.blocks.length > 1 || outline.mediators.length > 0,
    }),
  ]);
}

export function weightBox({ options }, columns) {
  const numbers = [...columns.values()]
    .filter((each) => each.type === "number")
    .map((each) => each.name);
  return fold("Weights", options.weights != null, () => [
    select(
      "Weights",
      [[false, "Ignore the file's own"], ...numbers],
      options.weights,
      (weights) => setOptions({ weights }),
      { blank: "None, or the file's own" },
    ),
    options.weights &&
      select(
        "Kind of weights",
        settings.choices.WeightType,
        options.weight_type,
        (kind) => setOptions({ weight_type: kind }),
        { blank: "Usual" },
      ),
  ]);
}

export function optionBox(outline, isFactor) {
  const { options } = outline;
  const byFactor = (name, factor) => (value) =>
    setOptions({ [name]: { ...options[name], [factor]: value } });
  const [outcome] = variablesIn(outline.blocks[0].outcome);
  const used = ["se", "event", "firth", "reml", "coding", "reference"].some(
    (name) => name in options,
  );
  return fold("Options", used, () => [
    select(
      "Standard errors",
      settings.choices.StandardError,
      options.se,
      (se) => setOptions({ se }),
      { blank: "Usual" },
    ),
    options.family === "binomial" &&
      outcome &&
      h(
        "div.stack",
        null,
        select("Event", valuesOf(outcome), options.event, (event) => setOptions({ event }), {
          blank: "Usual",
        }),
        tick("Firth's penalty", options.firth, (on) => setOptions({ firth: on || null })),
      ),
    (termsOf(outline, "random").length > 0 || "reml" in options) &&
      tick("Restricted maximum likelihood", options.reml ?? true, (on) =>
        setOptions({ reml: on && null }),
      ),
    outline.mediators.length > 0 &&
      h(
        "div.row",
        null,
        number("Draws", options.draws, (draws) => setOptions({ draws }), { placeholder: 5000 }),
        number("Seed", options.seed, (seed) => setOptions({ seed }), { placeholder: 0 }),
      ),
    predictorsOf(outline)
      .filter(isFactor)
      .map((name) =>
        h(
          "div.row",
          null,
          select(
            `Reference of ${name}`,
            valuesOf(name),
            options.reference?.[name],
            byFactor("reference", name),
            { blank: "First level" },
          ),
          select(
            `Coding of ${name}`,
            settings.choices.CodingName,
            options.coding?.[name],
            byFactor("coding", name),
            { blank: "Usual" },
          ),
        ),
      ),
  ]);
}
