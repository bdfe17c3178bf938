// Joins the connection, the room and the panels.

import { api, connect, setToken } from "./daemon.js";
import { byId } from "./dom.js";
import { showEvent, startEvents } from "./events.js";
import { drawInputs } from "./inputs.js";
import { drawCondition, extras } from "./notices.js";
import { drawNow } from "./rings.js";
import { room } from "./room.js";
import { drawTimeline } from "./timeline.js";

const EXTRAS_EVERY_MS = 10_000;
let isDrawDue = false;

const handlers = {
  onMessage(message) {
    const wasPaused = room.isPaused;
    room.take(message);
    if (message.type === "hello") introduce(message);
    if (message.type === "event") showEvent(message);
    if (message.type === "hello" || room.isPaused !== wasPaused) fetchExtras();
    redraw();
  },
  onLost(reason) {
    room.lose(reason);
    showEvent(null);
    redraw();
  },
  onLocked(hasTried) {
    setLocked(true);
    byId("token-problem").textContent = hasTried ? "That token was refused." : "";
    byId("token").focus();
  },
};

function introduce(hello) {
  byId("box").textContent = hello.name;
  byId("source").textContent = hello.sources.map((source) => source.name).join(", ");
  document.title = `${hello.name} · ssde-live`;
  setLocked(false);
  startEvents(hello);
}

function setLocked(isLocked) {
  byId("sign-in").hidden = !isLocked;
  for (const part of document.querySelectorAll("main, #notices, #condition, #pause")) part.hidden = isLocked;
}

async function fetchExtras() {
  if (!room.isOnline) return;
  extras.pause = await api("GET", "api/pause").catch(() => null);
  extras.health = await api("GET", "healthz").catch((error) => error.body);
  redraw();
}

function redraw() {
  if (isDrawDue) return;
  isDrawDue = true;
  requestAnimationFrame(() => {
    isDrawDue = false;
    for (const draw of [drawCondition, drawNow, drawInputs, drawTimeline]) draw(room);
    byId("pause").textContent = room.isPaused ? "Resume" : "Pause";
    document.body.classList.toggle("offline", !room.isOnline);
    for (const control of document.querySelectorAll("[data-needs-daemon]")) control.disabled = !room.isOnline;
  });
}

async function switchPause(method, body) {
  extras.failure = await api(method, "api/pause", body).then(() => null, (error) => error.message);
  redraw();
}

byId("pause").onclick = () => (room.isPaused ? switchPause("DELETE") : byId("pause-dialog").showModal());
byId("pause-dialog").onsubmit = ({ submitter: { value } }) => {
  if (value) switchPause("POST", { duration_s: Number.isFinite(Number(value)) ? Number(value) : null });
};
byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  setToken(byId("token").value.trim(), byId("remember").checked);
  connect(handlers);
};
addEventListener("resize", redraw);
setInterval(fetchExtras, EXTRAS_EVERY_MS);
connect(handlers);
