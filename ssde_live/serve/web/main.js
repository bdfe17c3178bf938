// Joins the connection, what is known of the box, and the panels.

import { box } from "./box.js";
import { api } from "./daemon.js";
import { byId, show } from "./dom.js";
import { drawHistory, noteForHistory, startHistory } from "./history/list.js";
import { drawInputs } from "./live/inputs.js";
import { drawNow } from "./live/now.js";
import { forgetPlans, noteForPlan } from "./live/plan.js";
import { drawSources } from "./live/sources.js";
import { drawTimeline } from "./live/timeline.js";
import { announce, drawNotices } from "./notices.js";
import { drawPause, fetchPause } from "./pause.js";
import { onRedraw, redraw, redrawSoon } from "./redraw.js";
import { drawKnownSources, fetchKnownSources } from "./setup/known-sources.js";
import { drawRules } from "./setup/rules.js";
import { signIn } from "./sign-in.js";
import { counted } from "./words.js";

const POLL_MS = 5000;

function onMessage(message) {
  const wasPaused = box.isPaused;
  box.take(message);
  if (message.type === "hello") introduce(message);
  if (message.type === "alert") announce(message);
  if (message.type === "alert" || message.type === "event") {
    noteForHistory(message);
    noteForPlan(message);
  }
  if (message.type === "hello" || box.isPaused !== wasPaused) poll();
  redrawSoon();
}

function onLost(reason) {
  box.lose(reason);
  redraw();
}

function introduce({ name, sources }) {
  show(byId("box"), name);
  show(byId("subtitle"), sources.length > 1 ? counted(sources.length, "source") : sources[0].name);
  document.title = `${name} · ssde-live`;
  forgetPlans();
  startHistory();
}

async function fetchHealth() {
  box.health = await api("GET", "healthz").catch((error) => error.body); // a fault comes with status 503
}

// What the stream does not tell.
async function poll() {
  if (!box.isOnline || document.hidden) return;
  await Promise.all([fetchHealth(), fetchPause(), fetchKnownSources()]);
  redrawSoon();
}

function drawPanels() {
  document.body.classList.toggle("offline", !box.isOnline);
  for (const control of document.querySelectorAll("[data-needs-daemon]")) control.disabled = !box.isOnline;
  document.querySelector("main").hidden = !box.hello;
  if (!box.hello) return;
  for (const draw of [drawSources, drawNow, drawInputs, drawTimeline, drawHistory, drawRules, drawKnownSources]) {
    draw(box.watched);
  }
}

byId("not-started").remove();
for (const each of document.querySelectorAll("dialog [data-closes]"))
  each.onclick = () => each.closest("dialog").close();
onRedraw(drawNotices, drawPause, drawPanels);
setInterval(poll, POLL_MS);
document.addEventListener("visibilitychange", poll);
signIn({ onMessage, onLost });
