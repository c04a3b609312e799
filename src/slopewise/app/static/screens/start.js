// The first screen.

import { h } from "../core/dom.js";
import { chooseFile } from "../core/files.js";
import { set, settings, ui } from "../core/store.js";
import { openFile, openKnown } from "../data/opening.js";
import { button } from "../parts/fields.js";

const EXAMPLES = {
  study: ["Exam scores", "Study time and motivation, in a linear model"],
  memory: ["Memory experiment", "Two factors and their interaction"],
  survey: ["Stress survey", "Exclusions, and a scale to score"],
  visits: ["Doctor's visits", "Counts, over different lengths of time"],
};

const card = (title, text, action) =>
  button([h("b", null, title), h("span", null, text)], action, { class: "card" });

export const startScreen = () =>
  h(
    "div.start",
    null,
    h("h1", null, "Regression, in plain words"),
    h("p.lead", null, "Open your data, choose the variables, and read what the result means."),
    h(
      "div.drop",
      null,
      button("Choose a file", () => chooseFile(openFile), { class: "primary large" }),
      h("p", null, "or drop it anywhere on this page"),
      h(
        "p.hint",
        null,
        `CSV, Excel, SPSS, Stata, SAS, R or Parquet up to ${settings.upload.most / 1e9} GB, or a saved analysis.`,
        h("br"),
        "Your data never leave this computer.",
      ),
    ),
    h("h2", null, "Try simulated data"),
    h(
      "div.cards",
      null,
      Object.entries(EXAMPLES).map(([name, words]) => card(...words, () => openKnown(name))),
    ),
    h("h2", null, "Work without data"),
    h(
      "div.cards",
      null,
      card(
        "From summary statistics",
        "Turn means, SDs and correlations into slopes and betas",
        () => set(ui, { screen: "from_summary" }),
      ),
      card("Plan a study", "Find the sample size, the power or the effect", () =>
        set(ui, { screen: "power" }),
      ),
    ),
  );
