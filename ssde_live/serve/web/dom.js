// Every element is made here, and strings only ever become text nodes: no name is read as markup.

export const byId = (id) => document.getElementById(id);

export const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);

export const pill = (text, tone = "") => html("span", { class: `pill ${tone}` }, text);

export const metres = (value) => `${value.toFixed(1)} m`;

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

export function coloured(element, channel) {
  element.style.setProperty("--series", `var(--series-${(channel - 1) % 4})`);
  return element;
}

// A screen reader repeats a live region whenever it is written, even with the same words.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
