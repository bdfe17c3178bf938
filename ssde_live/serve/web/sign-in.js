// The token. Each tab holds its own, and one is stored only when the daemon has accepted it.

import { connect } from "./daemon.js";
import { byId, show } from "./dom.js";

const KEY = "ssde-live-token";
const STORES = [sessionStorage, localStorage];
const otherTabs = new BroadcastChannel("ssde-live-sign-out");

export function signIn({ onMessage, onLost }) {
  const offer = (token, { isTyped = false, isRemembered = false } = {}) =>
    connect(token, {
      onMessage,
      onLost(reason) {
        show(byId("token-problem"), `${reason} Trying again…`);
        onLost(reason);
      },
      onAdmitted() {
        if (token) sessionStorage.setItem(KEY, token);
        if (token && isRemembered) localStorage.setItem(KEY, token);
        byId("token").value = "";
        byId("sign-out").hidden = !token;
        setLocked(false);
      },
      onLocked() {
        for (const store of STORES) if (store.getItem(KEY) === token) store.removeItem(KEY);
        onLost("It needs its token.");
        show(byId("token-problem"), token && (isTyped ? "That token was refused." : "The stored token was refused."));
        setLocked(true);
      },
    });

  byId("sign-in").onsubmit = (event) => {
    event.preventDefault();
    offer(byId("token").value.trim(), { isTyped: true, isRemembered: byId("remember").checked });
  };
  offer(sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY));
}

function setLocked(isLocked) {
  document.body.classList.toggle("locked", isLocked);
  if (!isLocked) return;
  byId("sign-out").hidden = true;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  byId("token").focus();
}

function signOut() {
  for (const store of STORES) store.removeItem(KEY);
  location.reload(); // so that nothing of the room stays in the page
}

otherTabs.onmessage = signOut;
byId("sign-out").onclick = () => {
  otherTabs.postMessage(null);
  signOut();
};
