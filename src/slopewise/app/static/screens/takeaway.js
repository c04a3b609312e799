// The dialog of all that can be taken away: reports, the analysis, the data and the code.

import { copyText } from "../core/clipboard.js";
import { h } from "../core/dom.js";
import { download, save, stemOf } from "../core/files.js";
import { answer } from "../core/server.js";
import { current, markSafe, settings } from "../core/store.js";
import { awaited } from "../parts/answers.js";
import { openDialog } from "../parts/dialog.js";
import { button } from "../parts/fields.js";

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

function contents() {
  const analysis = current();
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
