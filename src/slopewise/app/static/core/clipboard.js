// Copy text, or a table with the rules and alignment that Word keeps.

import { passing, set } from "./store.js";

async function copy(forms, done) {
  const blobs = Object.entries(forms).map(([type, text]) => [type, new Blob([text], { type })]);
  try {
    await navigator.clipboard.write([new ClipboardItem(Object.fromEntries(blobs))]);
    set(passing, { toast: done });
  } catch {
    set(passing, { toast: "The browser did not allow copying." });
  }
  setTimeout(() => set(passing, { toast: null }), 3000);
}

export const copyText = (text) => copy({ "text/plain": text }, "Copied.");

export function copyTable(figure) {
  const copied = figure.cloneNode(true);
  const table = copied.querySelector("table");
  const font = { fontFamily: '"Times New Roman", serif', fontSize: "11pt" };
  // Word reads no style sheet from the clipboard, and draws rules on cells only.
  table.style.borderCollapse = "collapse";
  const shown = figure.querySelectorAll("th, td");
  const rule = "0.75pt solid black";
  table.querySelectorAll("th, td").forEach((cell, place) => {
    const row = cell.parentElement;
    const textAlign = getComputedStyle(shown[place]).textAlign;
    Object.assign(cell.style, font, { textAlign, fontWeight: "normal", padding: "2pt 6pt" });
    if (row.rowIndex === 0 || row.matches(".sw-rule")) cell.style.borderTop = rule;
    if (row.matches(":last-child") || cell.scope === "colgroup") cell.style.borderBottom = rule;
  });
  const paragraphs = (selector) =>
    [...copied.querySelectorAll(selector)].map((each) => {
      const paragraph = document.createElement("p");
      paragraph.append(...each.childNodes);
      Object.assign(paragraph.style, font);
      return paragraph.outerHTML;
    });
  const html = [...paragraphs("figcaption"), table.outerHTML, ...paragraphs(".sw-note")].join("");
  const lines = [...table.rows].map((row) => [...row.cells].map(inert).join("\t"));
  copy({ "text/html": html, "text/plain": lines.join("\n") }, "Table copied. Paste it into Word.");
}

/** A spreadsheet would run a name that starts like a formula. */
const inert = (cell) => cell.textContent.replace(/^(?=[=+@]|-[^\d.])/, "'");
