// The boxes that relate predictors to one another: interactions, blocks and mediators.

import { h } from "../core/dom.js";
import { passing, set } from "../core/store.js";
import { adder, chip, chips, fold, menu, select } from "../parts/fields.js";
import { termOf } from "./boxes.js";
import { boxOf, cut, randomParts, variablesIn } from "./formula.js";
import * as outlines from "./outline.js";

const { edit, setOptions, termsOf } = outlines;

export function interactionBox(outline) {
  const equations = outlines.equationsOf(outline);
  const mediated = outline.mediators.length > 0;
  const place = mediated && passing.equation in equations ? passing.equation : equations.length - 1;
  const within = mediated ? { blocks: [equations[place]] } : outline;
  const [singles, products] = [termsOf(within, "predictors"), termsOf(within, "interactions")];
  const first = [...singles, ...products].includes(passing.crossing)
    ? passing.crossing
    : singles[0];
  const key = (term) => cut(term, ":").sort().join(":");
  const isNew = (term) => !products.map(key).includes(key(term));
  const seconds = singles.filter(
    (term) => !cut(first, ":").includes(term) && isNew(`${first}:${term}`),
  );
  // A product of three comes with the products of two that it contains.
  const cross = (second) =>
    edit((own) => {
      const terms = [...cut(first, ":"), first].map((part) => `${part}:${second}`);
      outlines.equationsOf(own)[place].terms.push(...terms.filter(isNew));
    });
  const listed = equations.flatMap(({ outcome, terms }, index) =>
    terms
      .filter((term) => boxOf(term) === "interactions")
      .map((term) =>
        chip(cut(term, ":").join(" × ") + (mediated ? `, for ${outcome}` : ""), () =>
          edit(
            (own) =>
              (outlines.equationsOf(own)[index].terms = terms.filter((each) => each !== term)),
          ),
        ),
      ),
  );
  return fold("Interactions", listed.length, () => [
    chips(listed),
    mediated &&
      select(
        "In the equation of",
        equations.map((each, index) => [index, each.outcome]),
        place,
        (equation) => set(passing, { equation }),
      ),
    singles.length < 2
      ? h("p.hint", null, "Choose two predictors first.")
      : [
          menu([...singles, ...products], first, (crossing) => set(passing, { crossing }), {
            "aria-label": "First of the interaction",
          }),
          adder("Cross with", seconds, cross),
        ],
  ]);
}

function blockMenu(outline, term) {
  const place = outline.blocks.findIndex((each) => each.terms.includes(term));
  const numbers = [...outline.blocks.keys(), outline.blocks.length].map((own) => [
    own,
    own < outline.blocks.length ? `Block ${own + 1}` : "New block",
  ]);
  const move = (to) =>
    edit((own) => {
      outlines.removeTerm(own, term);
      (own.blocks[to] ??= { outcome: null, terms: [], absorbed: [] }).terms.push(term);
    });
  return menu(numbers, place, move, { "aria-label": `Block of ${term}`, class: "slight" });
}

export function blockBox(outline) {
  const terms = outline.blocks.flatMap((each) => each.terms).filter((term) => !randomParts(term));
  return fold("Blocks", outline.blocks.length > 1, () =>
    outline.mediators.length || outline.options.by
      ? h("p.hint", null, "Blocks do not go with mediators, or with a model for each group.")
      : terms.length < 2
        ? h("p.hint", null, "Choose two predictors first.")
        : [
            h("p.hint", null, "Each block is tested for what it adds to those before."),
            chips(
              terms.map((term) =>
                h("li.chip", null, h("span", null, term), blockMenu(outline, term)),
              ),
            ),
          ],
  );
}

export function mediatorBox(outline, columns) {
  const mediators = outline.mediators.map((each) => variablesIn(each.outcome)[0]);
  const causes = outlines.predictorsOf(outline).filter((name) => !mediators.includes(name));
  const taken = [
    ...mediators,
    outline.options.x ?? causes[0],
    ...variablesIn(outline.blocks[0].outcome),
  ];
  const free = [...columns.keys()].filter((name) => !taken.includes(name));
  return fold("Mediators", mediators.length, () =>
    outline.blocks.length > 1 || outline.options.by || outline.options.family !== "gaussian"
      ? h("p.hint", null, "Mediators go with one linear model, without blocks.")
      : !causes.length
        ? h("p.hint", null, "Choose the cause as a predictor first.")
        : [
            chips(
              mediators.map((name) =>
                chip(name, () => edit((own) => outlines.removeVariable(own, name))),
              ),
            ),
            adder("Add a mediator", free, (name) =>
              edit((own) => outlines.addMediator(own, name, termOf(name))),
            ),
            mediators.length > 0 &&
              select("Cause", causes, outline.options.x, (x) => setOptions({ x }), {
                hint: "The other predictors are covariates.",
              }),
          ],
  );
}
