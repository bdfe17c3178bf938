// The box's condition in a word, and each fault with its fix.

import { byId, html, setText } from "./dom.js";
import { stateName, stateTone } from "./inputs.js";

// What only the API tells.
export const extras = { pause: null, health: null, failure: null };

export function drawCondition(room) {
  const statuses = [...room.statuses.values()];
  const worst = statuses.find((status) => status.state !== "listening") ?? statuses[0];
  let [word, tone] = worst ? [stateName(worst.state), stateTone(worst.state)] : ["Connecting", ""];
  if (room.isPaused) [word, tone] = ["Paused", "warn"];
  if (room.lostBecause) [word, tone] = ["Offline", "bad"];
  setText(byId("condition"), word);
  byId("condition").className = `pill ${tone}`;

  const notices = room.lostBecause ? [["bad", "No connection.", `${room.lostBecause} Trying again…`]] : faults(room);
  const elements = notices.map(([kind, title, text]) => html("p", { class: `notice ${kind}` }, html("b", {}, title), ` ${text}`));
  if (elements.map((each) => each.textContent).join("") !== byId("notices").textContent) {
    byId("notices").replaceChildren(...elements);
  }
}

function faults(room) {
  const statuses = [...room.statuses.values()];
  const names = (chosen) => chosen.map((status) => status.name).join(", ");
  const found = [];
  for (const detail of new Set(statuses.map((status) => status.detail).filter(Boolean))) {
    const affected = statuses.filter((status) => status.detail === detail);
    found.push([stateTone(affected[0].state), `${names(affected)}:`, detail]);
  }
  const setAside = statuses.filter((status) => status.calibration_set_aside);
  if (setAside.length) {
    const advice = "The room sounds like another one, so distances are uncertain. Calibrate again, or remove it.";
    found.push(["warn", `${names(setAside)}: the calibration is set aside.`, advice]);
  }
  const { pause, health, failure } = extras;
  if (room.isPaused && pause?.paused) {
    const until = pause.until && new Date(pause.until).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    found.push(["warn", "Detection is paused", `until ${until ?? "you resume it"}. ${pause.note ?? ""}`]);
  }
  if (health?.history_fault) found.push(["bad", "Events are not being stored.", health.history_fault]);
  if (health?.mqtt?.detail) found.push(["warn", "MQTT:", health.mqtt.detail]);
  if (failure) found.push(["bad", "That did not work.", failure]);
  return found;
}
