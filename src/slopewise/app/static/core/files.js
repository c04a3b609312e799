// Files in and out of the browser.

import { attempt } from "./server.js";

export function chooseFile(use) {
  const input = Object.assign(document.createElement("input"), { type: "file" });
  input.onchange = () => input.files[0] && use(input.files[0]);
  input.click();
}

export async function download(question, body, name) {
  const blob = await attempt(`ask/${question}`, body, "Writing the file");
  if (!blob) return;
  const zipped = /\.(tex|md)$/.test(name) && (await blob.slice(0, 4).text()) === "PK\x03\x04";
  save(blob, zipped ? `${name}.zip` : name);
}

export function save(blob, name) {
  const link = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(blob),
    download: name,
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** What an analysis's files are named after. */
export const stemOf = (analysis) =>
  analysis.data?.file.replace(/(?<=.)\.[^.]*(\.(gz|bz2|xz|zst|zip))?$/i, "") ?? analysis.model.call;
