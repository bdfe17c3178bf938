// The dialog that asks before something is lost, or for a name.

import { byId, show } from "./dom.js";

const dialog = byId("question");

export function confirmed(title, text, verb) {
  return ask(title, text, verb, { wantsName: false });
}

// The name, or null.
export async function named(title, text, verb) {
  return (await ask(title, text, verb, { wantsName: true })) ? byId("question-name").value.trim() : null;
}

function ask(title, text, verb, { wantsName }) {
  show(byId("question-title"), title);
  show(byId("question-text"), text);
  show(byId("question-yes"), verb);
  byId("question-yes").className = wantsName ? "primary" : "danger";
  Object.assign(byId("question-name"), { value: "", disabled: !wantsName }).parentElement.hidden = !wantsName;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "yes");
  });
}
