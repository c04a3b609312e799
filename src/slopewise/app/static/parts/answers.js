// Show what the library answered: its text and tables, a figure, or its error.

import { copyTable } from "../core/clipboard.js";
import { h, render } from "../core/dom.js";
import { download, stemOf } from "../core/files.js";
import { change, current, passing, set, settings } from "../core/store.js";
import { advised, labelOf } from "../model/advice.js";
import { button } from "./fields.js";

function apply(advice) {
  change(advised(current(), advice));
  set(passing, { notice: { text: `Applied: ${labelOf(advice)}.`, undoes: current() } });
  document.getElementById("results")?.focus();
}

export const offers = (advice = []) =>
  advice
    .filter((each) => advised(current(), each))
    .map((each) => button(labelOf(each), () => apply(each), { class: "advice" }));

export const problem = ({ error, advice }, buttons = offers(advice)) =>
  h(
    "div.problem",
    { role: "alert" },
    h("p", { class: error.includes("\n") ? "pointed" : "" }, error),
    h("div.actions", null, buttons),
  );

/** Buttons among the library's own elements. */
function furnish(node, advice) {
  const slot = (owner) =>
    owner.querySelector(":scope > .actions") ??
    owner.appendChild(Object.assign(document.createElement("span"), { className: "actions" }));
  for (const figure of node.querySelectorAll("figure:has(table)")) {
    render(slot(figure), [button("Copy table", () => copyTable(figure), { class: "quiet" })]);
  }
  for (const paragraph of node.querySelectorAll(":is(p, li):has(> code)")) {
    const codes = [...paragraph.querySelectorAll("code")].map((code) => code.textContent);
    const own = new Map(
      advice.filter((each) => codes.includes(each.code)).map((each) => [labelOf(each), each]),
    );
    render(slot(paragraph), offers([...own.values()]));
  }
}

/** `show` draws a value. The last one stays, dimmed and out of use, until its successor comes. */
export function awaited(reply, show) {
  const again = button("Try again", reply.retry);
  return h(
    "div.answer",
    { "aria-busy": Boolean(reply.pending), inert: Boolean(reply.pending) },
    reply.error
      ? problem(reply, reply.fleeting ? again : undefined)
      : reply.cancelled
        ? h("div.actions", null, h("p.hint", null, "Cancelled."), again)
        : reply.value
          ? show(reply.value)
          : h("div.placeholder"),
  );
}

export const prose = ({ html, advice }, more) =>
  h("div", { html, after: (node) => (furnish(node, advice), more?.(node)) });

export const saving = (call, suffixes) =>
  h(
    "div.actions",
    null,
    suffixes.map((suffix) =>
      button(
        `Save ${suffix}`,
        () =>
          download(
            "part",
            { analysis: current(), call, suffix },
            `${stemOf(current())}-${call.kind ?? call.call}${suffix}`,
          ),
        { class: "quiet" },
      ),
    ),
  );

export const picture =
  (call) =>
  ({ source, caption, note, alt }) =>
    h(
      "div.slopewise",
      null,
      h(
        "figure.drawn",
        null,
        h("figcaption", null, h("i", null, caption)),
        h("img", { src: source, alt }),
        note && h("p.sw-note", null, note),
        saving(call, settings.choices.FigureSuffix),
      ),
    );
