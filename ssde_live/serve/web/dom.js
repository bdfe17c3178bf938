// Every element is made here, and strings only ever become text nodes: no name is read as markup.

const SERIES = 6; // colours in page.css

export const byId = (id) => document.getElementById(id);

export const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const pill = (text, tone = "") => html("span", { class: `pill ${tone}` }, text);

// The class that gives an element its microphone's colour.
export const series = (channel) => `series-${(channel - 1) % SERIES}`;

export const badge = (channel) => html("span", { class: `badge ${series(channel)}`, "aria-hidden": "true" }, channel);

// A button that cannot be pressed is not `disabled`, which would throw the keyboard's focus out.
export const button = (text, onclick, { isOff = false, ...attributes } = {}) =>
  html(
    "button",
    { type: "button", onclick: isOff ? null : onclick, "aria-disabled": isOff && "true", ...attributes },
    text,
  );

// Makes the parent hold these children, and touches only what differs. So the focus, a selection and a tap under way
// all outlast a redraw, and a screen reader does not repeat itself. `data-key` keeps an element with its item.
export function show(parent, ...children) {
  const wanted = nodes(children);
  const keys = new Set(wanted.map(keyOf));
  for (const old of [...parent.children]) if (keyOf(old) && !keys.has(keyOf(old))) old.remove();
  wanted.forEach((node, place) => {
    const old = parent.childNodes[place];
    if (old?.nodeName === node.nodeName && keyOf(old) === keyOf(node)) update(old, node);
    else if (old && !keyOf(old) && !keyOf(node)) old.replaceWith(node);
    else parent.insertBefore(node, old ?? null);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

const keyOf = (node) => node.dataset?.key;

function update(old, node) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== node.data) old.data = node.data;
    return;
  }
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) set(old, name, value);
  Object.assign(old, { onclick: node.onclick, oninput: node.oninput });
  show(old, ...node.childNodes);
}

function set(element, name, value) {
  if (name.startsWith("on")) element[name] = value;
  else if (name === "style")
    element.style.cssText = value; // the content security policy forbids the attribute
  else element.setAttribute(name, value);
}

// So that `condition && child` can stand in a list of children or as an attribute.
const isPresent = (value) => value !== null && value !== undefined && value !== false;

const nodes = (children) =>
  children
    .flat(Infinity)
    .filter((child) => isPresent(child) && child !== "")
    .map((child) => (child instanceof Node ? child : new Text(child)));

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) if (isPresent(value)) set(element, name, value);
  element.append(...nodes(children));
  return element;
}
