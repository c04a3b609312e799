// One modal dialog at a time.

import { h } from "../core/dom.js";
import { passing, set } from "../core/store.js";
import { button } from "./fields.js";

/** `contents` is called at each drawing. `submit` gives true to close the dialog. */
export function openDialog(title, contents, { submit, action = "Apply", wide = false } = {}) {
  for (const name of ["Items", "Columns", "Reversed items"]) delete passing[name];
  set(passing, { dialog: { title, contents, submit, action, wide, key: Symbol() }, notice: null });
}

export const closeDialog = () => document.querySelector("dialog")?.close();

export function dialog(status) {
  const own = passing.dialog;
  if (!own) return null;
  const onsubmit = async (event) => {
    event.preventDefault();
    if ((await own.submit?.()) && passing.dialog === own) closeDialog();
  };
  const after = (node) => {
    if (!own.shown) node.showModal();
    own.shown = true;
  };
  const onclose = () => passing.dialog === own && set(passing, { dialog: null });
  return h(
    "dialog",
    { key: own.key, "aria-label": own.title, class: own.wide ? "wide" : "", after, onclose },
    h(
      "form",
      { onsubmit, novalidate: true },
      h("h2", null, own.title),
      h("div.stack", null, own.contents()),
      status,
      h(
        "footer",
        null,
        button(own.submit ? "Cancel" : "Close", closeDialog),
        own.submit && h("button.primary", { type: "submit" }, own.action),
      ),
    ),
  );
}
