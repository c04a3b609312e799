// Labelled controls. Each takes its value, and a function to call with a new one.

import { h } from "../core/dom.js";
import { passing, set, ui } from "../core/store.js";

export const button = (label, onclick, props) =>
  h("button", { type: "button", onclick, ...props }, label);
export const spaced = (word) => word.replaceAll("_", " ");
export const worded = (words) => words.map((word) => [word, spaced(word)]);

export function field(label, control, hint) {
  control.props["aria-label"] = label;
  control.props["aria-description"] = hint;
  return h("label.field", null, h("span", null, label), control, hint && h("small", null, hint));
}

/** Options are values, or [value, text]. `blank` is the text of the option that gives null. */
export function menu(options, value, pick, { blank, ...props } = {}) {
  const pairs = options.map((each) => (Array.isArray(each) ? each : [each, `${each}`]));
  if (blank) pairs.unshift([null, blank]);
  const code = (own) => `${own ?? ""}`;
  if (value != null && !pairs.some(([own]) => code(own) === code(value)))
    pairs.push([value, code(value)]);
  return h(
    "select",
    {
      value: code(value),
      onchange: (event) => pick(pairs[event.target.selectedIndex][0]),
      ...props,
    },
    pairs.map(([own, text]) => h("option", { value: code(own) }, text)),
  );
}

export const select = (label, options, value, pick, { hint, ...props } = {}) =>
  field(label, menu(options, value, pick, props), hint);

/** A key would otherwise pick each option that it passes. This opens the list to choose from. */
export function openOnKey(event) {
  const picks =
    /^(Arrow.*|Page.*|Home|End|\S)$/u.test(event.key) &&
    !(event.ctrlKey || event.metaKey || event.altKey);
  if (!picks || !event.target.showPicker) return;
  event.preventDefault();
  event.target.showPicker();
}

/** A menu that adds something, and then shows its label again. */
export const adder = (label, options, pick, props) =>
  menu(options, null, (value) => value !== null && pick(value), {
    blank: `${label}…`,
    "aria-label": label,
    class: "adder",
    onkeydown: openOnKey,
    ...props,
  });

export const entry = (value, take, props) =>
  h("input", {
    type: "text",
    value: value ?? "",
    autocomplete: "off",
    spellcheck: "false",
    onchange: (event) => take(event.target.value.trim() || null),
    ...props,
  });

export const input = (label, value, take, { hint, ...props } = {}) =>
  field(label, entry(value, take, props), hint);

export const numberEntry = (value, take, props) =>
  entry(value, (text) => take(text === null ? null : Number(text)), {
    type: "number",
    step: "any",
    ...props,
  });

export const number = (label, value, take, { hint, ...props } = {}) =>
  field(label, numberEntry(value, take, props), hint);

/** Text with commas between its values. Semicolons serve instead if there are any. */
export const splitList = (text) =>
  (text ?? "")
    .split(text?.includes(";") ? ";" : ",")
    .map((each) => each.trim())
    .filter(Boolean);
export const joinList = (values) =>
  values?.some((each) => `${each}`.includes(",")) ? `${values.join("; ")};` : values?.join(", ");
export const numeric = (text) => (text !== "" && `${Number(text)}` === text ? Number(text) : text);
export const list = (label, values, take, props) =>
  input(label, joinList(values), (text) => take(splitList(text)), props);

export const tick = (label, checked, take, props) =>
  h(
    "label.tick",
    null,
    h("input", {
      type: "checkbox",
      checked,
      onchange: (event) => take(event.target.checked),
      ...props,
    }),
    h("span", null, label),
  );

export const segments = (label, options, value, pick) =>
  h(
    "div.segments",
    { role: "radiogroup", "aria-label": label },
    options.map(([own, text]) =>
      h(
        "label",
        null,
        h("input", {
          type: "radio",
          name: label,
          checked: own === value,
          onchange: () => pick(own),
        }),
        text,
      ),
    ),
  );

export const search = (label, name) =>
  h("input", {
    type: "search",
    "aria-label": label,
    placeholder: label,
    value: passing[name] ?? "",
    oninput: (event) => set(passing, { [name]: event.target.value }),
  });

export const matching = (name) => (text) =>
  text.toLowerCase().includes((passing[name] ?? "").trim().toLowerCase());

const SEARCH_FROM = 12;

/** Tick any of perhaps hundreds of names. One stop for the Tab key, with arrows within it. */
export function checklist(label, names, chosen, toggle, detail = () => null) {
  const shown = names.filter(matching(label));
  const onkeydown = (event) => {
    const row = event.target.closest("label");
    const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[
      event.key
    ];
    if (!next) return;
    event.preventDefault();
    next.querySelector("input").focus();
  };
  return h(
    "div.checklist",
    { role: "group", "aria-label": label },
    names.length > SEARCH_FROM && search(`Find among ${label.toLowerCase()}`, label),
    h(
      "div.ticks",
      { onkeydown },
      shown.map((name, place) =>
        h(
          "label.tick",
          null,
          h("input", {
            type: "checkbox",
            "aria-label": name,
            checked: chosen.includes(name),
            tabindex: place && names.length > SEARCH_FROM ? -1 : 0,
            onchange: (event) => toggle(name, event.target.checked),
          }),
          h("span", null, name),
          h("small", null, detail(name)),
        ),
      ),
      !shown.length && h("p.hint", null, "No column matches."),
    ),
  );
}

export const toggled = (values = [], value, on) =>
  on ? [...values, value] : values.filter((each) => each !== value);

/** The focus moves to a neighbour, since the chip's own button is about to go. */
export const chip = (text, remove, ...more) =>
  h(
    "li.chip",
    null,
    h("span", null, text),
    more,
    button(
      "×",
      (event) => {
        event.target
          .closest("section")
          .querySelector("input, .adder, h2 button")
          ?.focus({ preventScroll: true });
        remove();
      },
      { class: "remove", "aria-label": `Remove ${text}` },
    ),
  );

export const chips = (items) => h("ul.chips", null, items);

/** `contents` is called only while the section is open. It starts open if it is `used`. */
export function fold(title, used, contents) {
  const open = ui.unfolded[title] ?? Boolean(used);
  return h(
    "section.fold",
    null,
    h(
      "h2",
      null,
      button(title, () => set(ui.unfolded, { [title]: !open }), { "aria-expanded": open }),
    ),
    open && h("div.stack", null, contents()),
  );
}

export function tabs(label, names, chosen, pick) {
  const onkeydown = (event) => {
    const place = names.indexOf(chosen);
    const next = { ArrowRight: place + 1, ArrowLeft: place - 1, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    event.currentTarget.children[(next + names.length) % names.length].focus();
    pick(names.at(next % names.length));
  };
  return h(
    "div.tabs",
    { role: "tablist", "aria-label": label, onkeydown },
    names.map((name) =>
      button(name, () => pick(name), {
        role: "tab",
        "aria-selected": name === chosen,
        tabindex: name === chosen ? 0 : -1,
      }),
    ),
  );
}
