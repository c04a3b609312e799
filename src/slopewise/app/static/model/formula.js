// Cut a formula into the pieces that the boxes show, and join them again. The library alone says
// what a formula means, and whether it is right.

const QUOTED = /`(?:[^`\\]|\\.)*`|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/gu;
const NAMES =
  /`((?:[^`\\]|\\.)*)`|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|([\p{L}\p{M}\p{N}._]+)(\s*(?:\(|=(?!=)))?/gu;

/** A column's name as a formula spells it. */
export function spelt(name) {
  const plain = /^\p{L}[\p{L}\p{M}\d._]*$/u.test(name) && !["TRUE", "FALSE", "NA"].includes(name);
  return plain ? name : `\`${name.replace(/[\\`]/g, "\\$&")}\``;
}

export const literal = (value) =>
  typeof value === "string" ? `"${value.replace(/[\\"]/g, "\\$&")}"` : `${value}`;

/** The columns that some text names. */
export function variablesIn(text) {
  const names = [...text.matchAll(NAMES)].map(([, quoted, bare, called]) =>
    quoted
      ? quoted.replace(/\\(.)/g, "$1")
      : !called && bare && !/^(\.?\d|TRUE$|FALSE$)/.test(bare) && bare,
  );
  return [...new Set(names.filter(Boolean))];
}

/** Split at any of `marks` that is outside brackets and quotes. A minus stays with its term. */
export function cut(text, marks) {
  const masked = text.replace(QUOTED, (quoted) => "_".repeat(quoted.length));
  const pieces = [];
  let [depth, start] = [0, 0];
  for (let place = 0; place < masked.length; place++) {
    const sign = masked[place];
    depth += (sign === "(") - (sign === ")");
    if (depth || !marks.includes(sign)) continue;
    pieces.push(text.slice(start, place).trim());
    start = sign === "-" ? place : place + 1;
  }
  return [...pieces, text.slice(start).trim()];
}

/** `a * b` stands for a, b and a:b. */
function expanded(term) {
  const factors = cut(term, "*");
  if (
    factors.length > 4 ||
    factors.some((each) => !each || /^[-(]/.test(each) || cut(each, "/^%")[1])
  )
    return [term];
  const products = factors.reduce(
    (so, next) => [...so, [next], ...so.map((each) => [...each, next])],
    [],
  );
  return products.sort((a, b) => a.length - b.length).map((each) => each.join(":"));
}

/** A later block has no outcome, and no tilde. */
export function pieces(formula) {
  const sides = cut(formula, "~");
  const [right, absorbed = ""] = cut(sides.at(-1), "|");
  const terms = [...new Set(cut(right, "+-").filter(Boolean).flatMap(expanded))];
  return {
    outcome: sides.length > 1 ? sides[0] : null,
    terms: terms.filter((term) => term !== "1"),
    absorbed: cut(absorbed, "+").filter(Boolean),
  };
}

export function joined({ outcome, terms, absorbed }) {
  const sum = terms
    .map((term, place) => (place && !term.startsWith("-") ? `+ ${term}` : term))
    .join(" ");
  if (outcome === null) return sum;
  return `${outcome} ~ ${sum || 1}${absorbed.length ? ` | ${absorbed.join(" + ")}` : ""}`.trim();
}

/** The terms and the groups of a random term such as (x | id), or else null. */
export function randomParts(term) {
  const sides = term.startsWith("(") && term.endsWith(")") ? cut(term.slice(1, -1), "|") : [];
  return sides.length > 1
    ? { left: sides[0], bar: sides.length > 2 ? "||" : "|", group: sides.at(-1) }
    : null;
}

export const boxOf = (term) =>
  randomParts(term) ? "random" : cut(term, ":*").length > 1 ? "interactions" : "predictors";
