// The dialog of all that can be taken away: reports, the analysis, the data and the code.

import { copyText } from "../core/clipboard.js";
import { h } from "../core/dom.js";
import { download, save, stemOf } from "../core/files.js";
import { answer } from "../core/server.js";
import { current, markSafe, settings } from "../core/store.js";
import { awaited } from "../parts/answers.js";
import { openDialog } from "../parts/dialog.js";
import { button } from "../parts/fields.js";
import { OF_DATA } from "../parts/results.js";

const REPORTS = {
  ".docx": "Word",
  ".html": "Web page",
  ".xlsx": "Excel",
  ".tex": "LaTeX",
  ".md": "Markdown",
};

const listing = (title, text) =>
  h(
    "section.stack",
    null,
    h(
      "div.between",
      null,
      h("h3", null, title),
      button("Copy", () => copyText(text), { class: "quiet", "aria-label": `Copy the ${title}` }),
    ),
    h("pre.code", { tabindex: 0, role: "region", "aria-label": title }, text),
  );

/** A model that has not been looked at since its data changed still has its first result. */
function withResult(analysis) {
  const { model, results = [] } = analysis;
  if (!model || model.formula === "" || results.some(({ call }) => !OF_DATA.includes(call)))
    return analysis;
  const call = model.call === "lm_by" ? "coefficients" : "overview";
  return { ...analysis, results: [...results, { call }] };
}

function contents() {
  const analysis = withResult(current());
  const stem = stemOf(analysis);
  const saved = `${stem}.slopewise.json`;
  const offer = (label, question, suffix, name) =>
    button(label, () => download(question, { analysis, suffix }, name + suffix));
  const row = (title, text, ...buttons) =>
    h(
      "section.offer",
      null,
      h("div", null, h("h3", null, title), h("p.hint", null, text)),
      h("div.actions", null, buttons),
    );
  return [
    row(
      "Report",
      "A results section, with its tables and figures.",
      Object.entries(REPORTS).map(([suffix, label]) =>
        offer(label, "report", suffix, `${stem}-report`),
      ),
    ),
    row(
      "Analysis",
      "Your choices, without the rows. Open it here again, or with slopewise run.",
      button(
        "Save the analysis",
        () => {
          save(new Blob([JSON.stringify(analysis, null, 2), "\n"]), saved);
          markSafe();
        },
        { class: "primary" },
      ),
    ),
    analysis.data &&
      row(
        "Prepared data",
        "The rows after every step.",
        settings.choices.DataSuffix.map((suffix) =>
          offer(suffix, "prepared", suffix, `${stem}-prepared`),
        ),
      ),
    awaited(answer("code", "code", { analysis, saved }), ({ python, commands }) =>
      h("div.stack", null, listing("Python", python), listing("command", commands.join("\n"))),
    ),
  ];
}

export const takeAway = () => openDialog("Take it away", contents, { wide: true });
