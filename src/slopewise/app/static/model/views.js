// The questions that can be put to each kind of model. Each view gives its controls and its calls.

import { h } from "../core/dom.js";
import { lean, settings } from "../core/store.js";
import { input, list, number, numeric, select, spaced, tick, worded } from "../parts/fields.js";
import { joined, variablesIn } from "./formula.js";
import { formulasOf, predictorsOf, termsOf } from "./outline.js";

const hint = (text) => ({ body: h("p.hint", null, text) });
const among = (names, wanted) => (names.includes(wanted) ? wanted : names[0]);
const { choices } = settings;

/** The variable that `name` interacts with, unless the user has chosen another or none. */
function moderatorOf(outline, name, wanted) {
  const others = predictorsOf(outline).filter((each) => each !== name);
  if (wanted === null || others.includes(wanted)) return [others, wanted];
  const product = termsOf(outline, "interactions")
    .map(variablesIn)
    .find((names) => names.includes(name));
  return [others, product?.find((each) => each !== name)];
}

export function overview({ draft, choose, earlier }, figure = {}) {
  const { explain, working } = { ...earlier("overview"), ...draft };
  return {
    controls: [
      tick("Show the lesson", explain, (on) => choose({ explain: on || null })),
      tick("Show the working", working, (on) => choose({ working: on || null })),
    ],
    calls: [
      { call: "overview", explain, working },
      { call: "plot", ...figure },
    ],
  };
}

function means({ outline, isFactor, draft, choose, earlier }) {
  const factors = predictorsOf(outline).filter(isFactor);
  if (!factors.length) return hint("Means compare groups. Add a predictor that has categories.");
  const own = { ...earlier("differences"), ...draft };
  const variable = among(factors, own.variable);
  const [others, by] = moderatorOf(outline, variable, own.by);
  return {
    controls: [
      select("Means of", factors, variable, (next) => choose({ variable: next })),
      select("Within", others, by, (next) => choose({ by: next }), { blank: "All rows" }),
      select("Correction", choices.Adjustment, own.adjust, (adjust) => choose({ adjust }), {
        blank: "Usual",
      }),
    ],
    calls: [
      { call: "means", variable, by },
      { call: "differences", variable, by, adjust: own.adjust },
      { call: "plot", kind: "means", variables: [variable, by].filter(Boolean) },
    ],
  };
}

function slopes({ outline, isFactor, draft, choose, earlier }) {
  const numbers = predictorsOf(outline).filter((name) => !isFactor(name));
  if (!numbers.length) return hint("Slopes belong to numbers. Add a predictor that holds numbers.");
  const own = { ...earlier("slopes"), ...draft };
  const variable = among(numbers, own.variable);
  const [others, by] = moderatorOf(outline, variable, own.by);
  const values = own.at?.[by];
  const [at, region] = [values?.length ? { [by]: values } : null, by && !isFactor(by)];
  return {
    controls: [
      select("Slope of", numbers, variable, (next) => choose({ variable: next })),
      select("Moderator", others, by, (next) => choose({ by: next }), { blank: "None" }),
      region &&
        list("At the values", values, (next) => choose({ at: { [by]: next.map(numeric) } }), {
          placeholder: "Usual",
        }),
    ],
    calls: by
      ? [
          { call: "slopes", variable, by, at },
          { call: "plot", kind: "slopes", variables: [variable, by] },
          ...(region ? [{ call: "johnson_neyman", variable, moderator: by }] : []),
        ]
      : [{ call: "marginal_effects" }],
  };
}

function terms({ draft, choose, earlier }) {
  const { type = 2, hypotheses } = { ...earlier("anova"), ...earlier("test"), ...draft };
  return {
    controls: [
      select(
        "Type of test",
        [
          [1, "I, in order"],
          [2, "II"],
          [3, "III"],
        ],
        type,
        (next) => choose({ type: next }),
      ),
      input(
        "A hypothesis of your own",
        hypotheses?.[0],
        (text) => choose({ hypotheses: text && [text] }),
        { placeholder: "a = b" },
      ),
    ],
    calls: [{ call: "anova", type }, ...(hypotheses ? [{ call: "test", hypotheses }] : [])],
  };
}

function compare({ outline, draft, choose, earlier }) {
  const [whole] = outline.blocks;
  const typed = { ...earlier("compare"), ...draft }.formula;
  const formula = typed ?? joined({ ...whole, terms: whole.terms.slice(0, -1) });
  return {
    controls: input("Compare with", formula, (next) => choose({ formula: next }), {
      class: "code long",
    }),
    calls: [{ call: "compare", formula }],
  };
}

/** `names` are all that a prediction needs, and `usual` gives the values to start from. */
export function predict({ names, draft, choose, earlier, usual = () => null }) {
  const own = { ...earlier("predict"), ...draft };
  const at = lean(
    Object.fromEntries(
      names.map((name) => [name, own.at?.[name]?.length ? own.at[name] : usual(name)]),
    ),
  );
  const ready = names.length && names.every((name) => at[name]);
  return {
    controls: [
      names.map((name) =>
        list(name, at[name], (values) => choose({ at: { ...at, [name]: values.map(numeric) } })),
      ),
      select(
        "Interval",
        [["prediction", "For a single case"]],
        own.interval,
        (interval) => choose({ interval }),
        { blank: "For the mean" },
      ),
    ],
    ...(ready
      ? { calls: [{ call: "predict", at, interval: own.interval }] }
      : hint("Give each predictor a value, or several with commas between.")),
  };
}

function bootstrap({ draft, choose, earlier }) {
  const { draws, seed, interval, of } = { ...earlier("bootstrap"), ...draft };
  return {
    controls: [
      select("Resample for", worded(choices.BootstrapTarget), of ?? "coefficients", (next) =>
        choose({ of: next }),
      ),
      select("Interval", choices.BootstrapInterval, interval ?? "percentile", (next) =>
        choose({ interval: next }),
      ),
      number("Draws", draws, (next) => choose({ draws: next }), { placeholder: 5000 }),
      number("Seed", seed, (next) => choose({ seed: next }), { placeholder: 0 }),
    ],
    calls: [{ call: "bootstrap", draws, seed, interval, of }],
  };
}

function figures({ outline, draft, choose }) {
  const names = predictorsOf(outline);
  const [kind, variable] = [
    draft.kind ?? "forest",
    names.includes(draft.variable) ? draft.variable : null,
  ];
  return {
    controls: [
      select("Figure", worded(choices.FigureKind), kind, (next) => choose({ kind: next })),
      select("Variable", names, variable, (next) => choose({ variable: next }), { blank: "Usual" }),
    ],
    calls: [{ call: "plot", kind, variables: variable && [variable] }],
  };
}

const tables =
  (names) =>
  ({ draft, choose }) => {
    const call = among(names, draft.call);
    return {
      controls: select(
        "Table",
        names.map((name) => [name, spaced(name)]),
        call,
        (next) => choose({ call: next }),
      ),
      calls: [{ call }],
    };
  };

const fixed =
  (...calls) =>
  () => ({ calls });
const checks = fixed({ call: "check" }, { call: "plot", kind: "checks" });

function mediation(context) {
  const kind = context.draft.kind ?? "paths";
  const { controls, calls } = overview(context, { kind });
  return {
    calls,
    controls: [
      controls,
      select("Figure", choices.MediationFigure, kind, (next) => context.choose({ kind: next })),
    ],
  };
}

export function viewsOf(model, outline) {
  if (model.call === "lm_by")
    return { Results: tables(["coefficients", "betas", "fit_statistics", "failures"]) };
  if (model.call === "mediate")
    return {
      Results: mediation,
      Checks: fixed({ call: "check" }),
      Tables: tables(["paths", "effects", "index", "sensitivity"]),
    };
  const own = [
    ...(termsOf(outline, "random").length ? ["variances", "group_effects"] : []),
    ...({ ordinal: ["thresholds"], binomial: ["classification"] }[model.family] ?? []),
  ];
  const stepwise = formulasOf(model).length > 1;
  const steps = (context) => ({
    ...overview(context),
    calls: [{ call: "comparison" }, ...overview(context).calls],
  });
  return {
    Results: stepwise ? steps : (context) => overview(context),
    Means: means,
    Slopes: slopes,
    Terms: terms,
    Compare: stepwise ? fixed({ call: "comparison" }) : compare,
    Predict: predict,
    Checks: checks,
    Bootstrap: bootstrap,
    Figures: figures,
    Tables: tables([
      ...own,
      "coefficients",
      "betas",
      "fit_statistics",
      "importance",
      "marginal_effects",
      "observations",
      "leave_one_out",
      "summary",
    ]),
  };
}
