// The page is a function of the state. Elements are updated in place, so focus and scrolling stay.

/** Describe an element, as in h("p.note", {id: "a"}, "text"). Text is never read as markup. */
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  if (classes.length)
    props = { ...props, class: [...classes, props?.class ?? ""].join(" ").trim() };
  return { tag, props: props ?? {}, children: children.flat(Infinity) };
}

/** What is absent keeps its place as empty text, so that its neighbours are not rebuilt. */
export function render(parent, children) {
  children.forEach((child, place) => {
    const old = parent.childNodes[place];
    const node = child?.tag
      ? element(old, child)
      : text(old, child || child === 0 ? `${child}` : "");
    if (!old) parent.append(node);
    else if (node !== old) old.replaceWith(node);
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

function text(old, data) {
  if (old?.nodeType !== Node.TEXT_NODE) return document.createTextNode(data);
  if (old.data !== data) old.data = data;
  return old;
}

// `html` is only ever the library's own rendering. `after` is called with the updated element.
const SPECIAL = new Set(["key", "html", "after", "value", "checked"]);

function element(old, { tag, props, children }) {
  const kept =
    old?.localName === tag &&
    old.given.key === props.key &&
    "html" in old.given === "html" in props;
  const node = kept ? old : document.createElement(tag);
  const before = node.given ?? {};
  node.given = props;
  for (const name of Object.keys({ ...before, ...props })) {
    const value = props[name];
    if (SPECIAL.has(name) || value === before[name]) continue;
    if (name.startsWith("on")) node[name] = value ?? null;
    else if (value == null || (value === false && !name.startsWith("aria-")))
      node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  if (!("html" in props)) render(node, children);
  else if (props.html !== before.html) node.innerHTML = props.html;
  if ("checked" in props) node.checked = Boolean(props.checked);
  const typing = node === document.activeElement && node.matches("textarea, input");
  if ("value" in props && !typing && (!kept || node.value !== `${props.value}`))
    node.value = props.value;
  if (props.after) queueMicrotask(() => props.after(node));
  return node;
}
