// The steps that prepare the data, with the rows that each leaves, and the dialog that edits one.

import { h } from "../core/dom.js";
import { change, current, lean, set, settings } from "../core/store.js";
import { problem } from "../parts/answers.js";
import { openDialog } from "../parts/dialog.js";
import {
  adder,
  button,
  checklist,
  input,
  joinList,
  list,
  number,
  numeric,
  select,
  splitList,
  toggled,
} from "../parts/fields.js";
import { columnsOf, keepData, tried, withSteps } from "./inspecting.js";

const CODE = { class: "code" };
const several = (names) => [names ?? []].flat();
const pick = (label, names, chosen, take) =>
  h(
    "div.field",
    null,
    h("span", null, label),
    checklist(label, names, several(chosen), (name, on) =>
      take(toggled(several(chosen), name, on)),
    ),
  );

function recoding(step, take, names) {
  const pairs = [...(step.mapping ?? []), [null, null]];
  const write = (place, side) => (text) => {
    const next = pairs.with(place, pairs[place].with(side, text && numeric(text)));
    take("mapping")(next.filter((pair) => pair.some((value) => value !== null)));
  };
  return [
    select("Column", names, step.column, take("column"), { blank: "Choose…" }),
    pairs.map(([old, next], place) =>
      h(
        "div.row",
        null,
        input(`Old value ${place + 1}`, old, write(place, 0)),
        input(`New value ${place + 1}`, next, write(place, 1), { placeholder: "Missing" }),
      ),
    ),
  ];
}

const KINDS = {
  filter: [
    "Keep some rows",
    (step, take) => [
      input("Condition", step.condition, take("condition"), {
        ...CODE,
        hint: 'Such as age >= 18 & group != "pilot"',
      }),
      input("Why the others are excluded", step.reason, take("reason"), {
        hint: "For the report.",
      }),
    ],
  ],
  derive: [
    "Compute a column",
    (step, take) => [
      input("Name", step.name, take("name")),
      input("Expression", step.expression, take("expression"), {
        ...CODE,
        hint: "Such as weight / (height / 100)^2",
      }),
    ],
  ],
  recode: ["Recode values", recoding],
  score: [
    "Score a scale",
    (step, take, names) => [
      input("Name", step.name, take("name")),
      h(
        "div.grid",
        null,
        pick(
          "Items",
          names,
          step.items,
          (items) => (
            take("items")(items),
            take("reverse")(several(step.reverse).filter((each) => items.includes(each)))
          ),
        ),
        step.items?.length > 0 &&
          pick("Reversed items", several(step.items), step.reverse, take("reverse")),
      ),
      h(
        "div.grid",
        null,
        input(
          "Lowest and highest answer",
          joinList(step.limits),
          (text) => take("limits")(splitList(text).map(numeric)),
          { placeholder: "1, 5" },
        ),
        list("Or answers in words, lowest first", step.levels, take("levels")),
        number("Fewest answers needed", step.min_items, take("min_items"), {
          placeholder: "80% of the items",
        }),
        select("Method", settings.choices.ScoreMethod, step.method ?? "mean", take("method")),
      ),
    ],
  ],
  longer: [
    "Make the data longer",
    (step, take, names) => [
      pick("Columns", names, step.columns, take("columns")),
      h(
        "div.grid",
        null,
        input("Name the new factor", step.names_to, take("names_to"), { placeholder: "name" }),
        input("Name the new values", step.values_to, take("values_to"), { placeholder: "value" }),
      ),
    ],
  ],
};

export async function editStep(place, first) {
  const steps = current().data.steps ?? [];
  const names = [...columnsOf(await tried(withSteps(steps.slice(0, place)))).keys()];
  const own = { step: { ...first } };
  const [title, fields] = KINDS[first.step];
  const submit = async () => {
    const data = withSteps(steps.toSpliced(place, 1, lean(own.step)));
    const reply = await tried(data);
    set(own, { fault: reply.error && reply });
    if (reply.value) keepData(data, reply);
    return Boolean(reply.value);
  };
  const take = (name) => (value) => set(own.step, { [name]: value });
  openDialog(title, () => [own.fault && problem(own.fault, []), fields(own.step, take, names)], {
    submit,
  });
}

/** A later step may need this one. The library then says so, and that step can go too. */
async function removeStep(place) {
  const data = withSteps(current().data.steps.toSpliced(place, 1));
  const reply = await tried(data);
  if (reply.value) keepData(data, reply);
  else if (reply.error) change({ data });
}

export const rowCount = (rows) => `${rows.toLocaleString("en")} row${rows === 1 ? "" : "s"}`;

export function stepList(reply) {
  const steps = current().data.steps ?? [];
  const counted = (place) => (reply.pending ? null : reply.value?.history[place + 1]);
  return h(
    "section.stack",
    null,
    h("h2", null, "Preparation"),
    !steps.length &&
      h(
        "p.hint",
        null,
        "Filter rows, compute columns, score a scale or reshape. Your file is never changed.",
      ),
    h(
      "ol.steps",
      null,
      steps.map((step, place) =>
        h(
          "li",
          null,
          h(
            "div.between",
            null,
            h("b", null, KINDS[step.step][0]),
            counted(place) && h("span.count", null, rowCount(counted(place).rows)),
          ),
          h("p", null, counted(place)?.description ?? step.condition ?? step.name ?? step.column),
          h(
            "div.actions",
            null,
            button("Edit", () => editStep(place, step), {
              class: "quiet",
              "aria-label": `Edit step ${place + 1}`,
            }),
            button("Remove", () => removeStep(place), {
              class: "quiet",
              "aria-label": `Remove step ${place + 1}`,
            }),
          ),
        ),
      ),
    ),
    adder(
      "Add a step",
      Object.entries(KINDS).map(([kind, [title]]) => [kind, title]),
      (step) => editStep(steps.length, { step }),
    ),
  );
}
