// The Data screen: how the file was read, its preparation, and its columns and rows.

import { h } from "../core/dom.js";
import { answer } from "../core/server.js";
import { current, passing, set, settings, ui } from "../core/store.js";
import { editColumn } from "../data/column.js";
import { columnsOf, inspected, keepData } from "../data/inspecting.js";
import { askHowToRead } from "../data/reading.js";
import { editStep, rowCount, stepList } from "../data/steps.js";
import { termOf } from "../model/boxes.js";
import { spelt } from "../model/formula.js";
import { awaited, offers, problem, prose } from "../parts/answers.js";
import { button, checklist, matching, search, select, toggled } from "../parts/fields.js";
import { viewed } from "../parts/results.js";

const FIND = "Find a column";
const COLUMNS_SHOWN = 30;

/** The library's table, in which each column's name becomes a button. */
function withEditors(node, columns) {
  const { labels = {}, units = {} } = current();
  const all = [...columns.values()];
  node.querySelectorAll("tbody tr").forEach((row, place) => {
    const [column, [cell]] = [all[place], row.cells];
    const { name } = column;
    if (!cell.querySelector("button"))
      cell.replaceChildren(
        Object.assign(document.createElement("button"), { className: "link", textContent: name }),
        document.createElement("small"),
      );
    const own = [labels, units].map((words) => Object.hasOwn(words, name) && words[name]);
    cell.firstChild.onclick = () => editColumn(column);
    cell.lastChild.textContent = [...own, termOf(name) !== spelt(name) && termOf(name)]
      .filter(Boolean)
      .join(" · ");
    row.hidden = !matching(FIND)(name);
  });
  // Each problem is shown above the table instead, with the controls that mend it.
  const faults = all.filter((each) => each.problem).length;
  [...node.querySelectorAll(".sw-caution")]
    .reverse()
    .slice(0, faults)
    .forEach((each) => (each.hidden = true));
}

function mendable(column) {
  const recode = () =>
    editStep(current().data.steps?.length ?? 0, { step: "recode", column: column.name });
  return problem(column.problem, [
    offers(column.problem.advice),
    button(`Recode ${column.name}`, recode, { class: "quiet" }),
    button(`Set the type of ${column.name}`, () => editColumn(column), { class: "quiet" }),
  ]);
}

const columnsView = ({ reply, columns }) => ({
  controls: [
    search(FIND, FIND),
    h("p.hint", null, "Select a column to set its label, unit, type, order or missing codes."),
  ],
  body: awaited(reply, (value) => [
    h(
      "div",
      null,
      [...columns.values()]
        .filter((each) => each.problem && matching(FIND)(each.name))
        .map(mendable),
    ),
    h(
      "div.columns",
      null,
      prose({ ...value, advice: [] }, (node) => withEditors(node, columns)),
    ),
  ]),
});

function rowsView({ columns }) {
  const usable = [...columns.values()]
    .filter((each) => each.type !== "unusable")
    .map((each) => each.name)
    .filter(matching(FIND));
  if (!usable.length)
    return { controls: search(FIND, FIND), body: h("p.hint", null, "No column matches.") };
  const page = passing.page ?? 0;
  const body = {
    analysis: { ...settings.blank, data: current().data },
    columns: usable.slice(0, COLUMNS_SHOWN),
    page,
  };
  const reply = answer("rows", "rows", body);
  const table = ({ columns: names, start, cells }) =>
    h(
      "div.rows",
      { tabindex: 0, role: "region", "aria-label": "Rows of the data" },
      h(
        "table",
        null,
        h(
          "thead",
          null,
          h(
            "tr",
            null,
            h("th", { scope: "col" }, "Row"),
            names.map((name) => h("th", { scope: "col" }, name)),
          ),
        ),
        h(
          "tbody",
          null,
          cells.map((row, place) =>
            h(
              "tr",
              null,
              h("th", { scope: "row" }, start + place + 1),
              row.map((cell) => h("td", null, cell ?? "–")),
            ),
          ),
        ),
      ),
    );
  return {
    controls: [
      search(FIND, FIND),
      button("Earlier rows", () => set(passing, { page: page - 1 }), { disabled: page === 0 }),
      button("Later rows", () => set(passing, { page: page + 1 }), {
        disabled: !reply.value?.more,
      }),
      usable.length > COLUMNS_SHOWN &&
        h(
          "p.hint",
          null,
          `The first ${COLUMNS_SHOWN} of ${usable.length} columns. Search for others.`,
        ),
    ],
    body: awaited(reply, table),
  };
}

function correlationsView({ columns, draft, choose }) {
  const numbers = [...columns.values()]
    .filter((each) => each.type === "number")
    .map((each) => each.name);
  const chosen = (draft.columns ?? numbers.slice(0, 5)).filter((name) => numbers.includes(name));
  return {
    controls: checklist("Columns to correlate", numbers, chosen, (name, on) =>
      choose({ columns: toggled(chosen, name, on) }),
    ),
    ...(chosen.length < 2
      ? { body: h("p.hint", null, "Choose two or more columns of numbers.") }
      : { calls: [{ call: "correlations", columns: chosen }] }),
  };
}

function groupsView({ columns, draft, choose }) {
  const by = columns.has(draft.by) ? draft.by : null;
  return {
    controls: select(
      "Describe each group of",
      [...columns.keys()],
      by,
      (name) => choose({ by: name }),
      { blank: "Choose…" },
    ),
    calls: by ? [{ call: "describe", by }] : [],
  };
}

export function dataScreen() {
  const [{ data }, reply] = [current(), inspected()];
  const columns = columnsOf(reply);
  const scored = data.steps?.some((step) => step.step === "score");
  const views = reply.error
    ? { Columns: columnsView }
    : {
        Columns: columnsView,
        Rows: rowsView,
        "By group": groupsView,
        Correlations: correlationsView,
        ...(scored && { Reliability: () => ({ calls: [{ call: "reliability", by_item: true }] }) }),
      };
  return h(
    "div.workspace",
    null,
    h(
      "aside.panel",
      { "aria-label": "File and preparation" },
      h(
        "section.stack",
        null,
        h("h1", null, data.file),
        reply.value && h("p.hint", null, `${rowCount(reply.value.history[0].rows)} as read`),
        button("Change how it is read", () => askHowToRead(data, keepData)),
      ),
      stepList(reply),
      h(
        "section.stack",
        null,
        button("Go on to the model", () => set(ui, { screen: "model" }), { class: "primary" }),
      ),
    ),
    h(
      "section.results",
      { id: "results", tabindex: -1, "aria-label": "The data" },
      viewed("columns", views, { reply, columns }),
    ),
  );
}
