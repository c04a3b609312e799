// The dialog for one column. Its type and order become a term of the formula, and its missing codes
// a step, so that the stored analysis needs no words but the library's.

import { h } from "../core/dom.js";
import { send } from "../core/server.js";
import { current, same, set, settings, ui } from "../core/store.js";
import { termOf } from "../model/boxes.js";
import { literal, spelt } from "../model/formula.js";
import { edited, equationsOf, isColumn, outlineOf, retype } from "../model/outline.js";
import { problem } from "../parts/answers.js";
import { closeDialog, openDialog } from "../parts/dialog.js";
import { button, input, list, numeric, select } from "../parts/fields.js";
import { keepData, tried, withSteps } from "./inspecting.js";

function typedAs(name) {
  const parts = equationsOf(outlineOf(current().model)).flatMap((each) => [
    each.outcome ?? "",
    ...each.terms,
  ]);
  return parts.find((term) => isColumn(term, name)) ?? termOf(name);
}

function orderList(own) {
  const move = (place, by) => (event) => {
    const { order } = own;
    if (!(place + by in order)) return;
    set(own, { order: order.with(place, order[place + by]).with(place + by, order[place]) });
    event.target
      .closest("ol")
      .children[place + by].querySelectorAll("button")
      [by < 0 ? 0 : 1].focus();
  };
  return h(
    "div.field",
    null,
    h("span", null, "Order of levels"),
    h(
      "ol.chips.order",
      null,
      own.order.map((value, place) =>
        h(
          "li.chip",
          null,
          h("span", null, `${value}`),
          button("↑", move(place, -1), { class: "remove", "aria-label": `Move ${value} up` }),
          button("↓", move(place, 1), { class: "remove", "aria-label": `Move ${value} down` }),
        ),
      ),
    ),
    h("small", null, "The first is the reference, and the lowest of an ordinal outcome."),
  );
}

export async function editColumn({ name, type, label, problem: fault }) {
  const { data, model, labels = {}, units = {} } = current();
  const steps = data.steps ?? [];
  const values =
    (await send("ask/column", { analysis: { ...settings.blank, data }, name })).value?.values ?? [];
  const place = steps.findIndex(
    (step) =>
      step.step === "recode" &&
      step.column === name &&
      step.mapping.every(([, next]) => next === null),
  );
  const term = typedAs(name);
  const rank = (value) =>
    term
      .replace(/^.*?levels = c\(/, ", ")
      .replace(/\)\)$/, ", ")
      .indexOf(`, ${literal(value)}, `);
  const given = (words) => (Object.hasOwn(words, name) ? words[name] : null);
  const own = {
    label: given(labels),
    unit: given(units),
    type:
      term === spelt(name) || (type.includes("factor") && term.startsWith("factor("))
        ? null
        : term.split("(")[0],
    order: values.toSorted((a, b) => rank(a) - rank(b)),
    missing: steps[place]?.mapping.map(([old]) => old) ?? [],
  };
  const hasLevels = () => own.type === "factor" || (own.type === null && type.includes("factor"));
  const submit = async () => {
    const recode = own.missing.length
      ? [{ step: "recode", column: name, mapping: own.missing.map((old) => [old, null]) }]
      : [];
    // Codes are made missing before any step computes with them.
    const made =
      steps.findLastIndex((step) => [step.name, step.values_to, step.names_to].includes(name)) + 1;
    const next = withSteps(
      place < 0 ? steps.toSpliced(made, 0, ...recode) : steps.toSpliced(place, 1, ...recode),
    );
    const reply = await tried(next);
    set(own, { fault: reply.error && reply });
    if (!reply.value) return false;
    const levels = own.order
      .filter((value) => !own.missing.includes(value))
      .map(literal)
      .join(", ");
    const ordered = hasLevels() && !same(own.order, values);
    const typed = ordered
      ? `factor(${spelt(name)}, levels = c(${levels}))`
      : own.type
        ? `${own.type}(${spelt(name)})`
        : spelt(name);
    ui.terms[name] = typed;
    keepData(next, reply, {
      labels: { ...labels, [name]: own.label },
      units: { ...units, [name]: own.unit },
      model:
        model && typed !== term ? edited(model, (outline) => retype(outline, name, typed)) : model,
    });
    return true;
  };
  const take = (key) => (value) => set(own, { [key]: value });
  const types = [
    ["factor", "Categories"],
    ["as.numeric", "Numbers (its codes)"],
  ].slice(type.includes("factor") ? 1 : 0, type === "number" ? 1 : 2);
  openDialog(
    name,
    () => [
      own.fault
        ? problem(own.fault, [])
        : fault &&
          h(
            "div",
            { onclick: (event) => event.target.matches(".advice") && closeDialog() },
            problem(fault),
          ),
      h(
        "div.grid",
        null,
        input("Label", own.label, take("label"), {
          placeholder: label,
          hint: "What sentences call it.",
        }),
        input("Unit", own.unit, take("unit"), { hint: "In the plural, such as hours." }),
        select("Type in a model", types, own.type, take("type"), { blank: `As read (${type})` }),
        list("Missing codes", own.missing, (codes) => take("missing")(codes.map(numeric)), {
          hint: "Such as -99, 999",
        }),
      ),
      hasLevels() && values.length > 1 && orderList(own),
    ],
    { submit },
  );
}
