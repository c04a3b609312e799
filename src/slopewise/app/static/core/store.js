// The state: a stored analysis for each kind of work, and what the page shows of them.

const KEY = `slopewise ${location.pathname}`;
const MOST_UNDONE = 100;
const kept = JSON.parse(sessionStorage.getItem(KEY));

export const resumed = Object.keys(kept?.work ?? {}).length > 0;
export const settings = await (await fetch("settings")).json();
/** `ui` holds no part of an analysis, and outlives a reload. `passing` does not. */
export const ui = kept?.ui ?? { screen: "start", tabs: {}, drafts: {}, terms: {}, unfolded: {} };
export const passing = {};
export const history = kept?.history ?? { past: [], future: [] };
let work = kept?.work ?? {};
/** Each analysis as it was last opened or saved. */
const safe = kept?.safe ?? {};

let draw = () => {};
let due = false;

export function drawWith(action) {
  draw = action;
  redraw();
}

export function redraw() {
  if (due) return;
  due = true;
  queueMicrotask(() => {
    due = false;
    draw();
  });
}

function keep() {
  // The work goes first, in case there is no room for its history.
  sessionStorage.setItem(KEY, JSON.stringify({ work, safe, ui }));
  sessionStorage.setItem(KEY, JSON.stringify({ work, safe, ui, history }));
}

// A browser may discard a hidden tab without a further word.
addEventListener("pagehide", keep);
document.addEventListener("visibilitychange", keep);

export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
export const kindOf = (analysis) => (analysis.data ? "data" : analysis.model.call);
export const kindShown = () => (["from_summary", "power"].includes(ui.screen) ? ui.screen : "data");
export const current = (kind = kindShown()) => work[kind];

/** Looking at a result is no choice. */
export const sameChoices = (a, b) => same({ ...a, results: undefined }, { ...b, results: undefined });
export const markSafe = (kind = kindShown()) => (safe[kind] = work[kind]);

addEventListener("beforeunload", (event) => {
  if (Object.keys(work).some((kind) => !sameChoices(work[kind], safe[kind]))) event.preventDefault();
});

/** An object without its empty parts, which a stored analysis leaves out. */
export function lean(object) {
  const empty = (value) =>
    value == null || value === "" || (typeof value === "object" && !Object.keys(value).length);
  return Object.fromEntries(Object.entries(object).filter(([, value]) => !empty(value)));
}

/** Set some parts of an object of the page's own, such as `ui`. */
export function set(object, parts) {
  Object.assign(object, parts);
  redraw();
}

export function commit(analysis, { undoable = true } = {}) {
  const kind = kindOf(analysis);
  if (same(lean(analysis), work[kind])) return redraw();
  if (undoable && work[kind]) {
    history.past = [...history.past.slice(-MOST_UNDONE), work[kind]];
    history.future = [];
  }
  work = { ...work, [kind]: lean(analysis) };
  safe[kind] ??= work[kind];
  redraw();
}

/** Results belong to a model and its data, so a change to either starts their list afresh. */
export function change(parts) {
  const renewed = ["data", "model"].some(
    (name) => name in parts && !same(parts[name], current()[name]),
  );
  commit({ ...current(), ...(renewed && { results: null }), ...parts });
}

function travel(from, to) {
  const analysis = history[from].pop();
  if (!analysis) return;
  const kind = kindOf(analysis);
  history[to].push(work[kind]);
  work = { ...work, [kind]: analysis };
  if (kind !== kindShown() || ui.screen === "start") ui.screen = kind === "data" ? "model" : kind;
  redraw();
}

export const undo = () => travel("past", "future");
export const redo = () => travel("future", "past");
