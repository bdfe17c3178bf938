// The list of events: the one in progress, above the history.

import { api, request } from "./daemon.js";
import { byId, capitalised, html, metres, pill } from "./dom.js";

const PAGE = 12;
const MOST_ROWS = 500;
const ARROWS = { approaching: "↓ ", receding: "↑ ", still: "" };

let [live, ended, next, problem, loads] = [null, [], null, null, 0];

export function startEvents(hello) {
  const filter = byId("zone-filter");
  const chosen = filter.value;
  const options = hello.zones.map(({ name }) => new Option(name, name, false, name === chosen));
  filter.replaceChildren(new Option("All zones", ""), ...options);
  filter.hidden = !options.length;
  live = null;
  load();
}

export function showEvent(event) {
  live = event?.phase === "end" ? null : event;
  if (event?.phase === "end") {
    // The list keeps its length, so a page left open for months stays small.
    if (isChosen(event)) ended.unshift(event);
    load(null, Math.min(Math.max(ended.length - 1, PAGE), MOST_ROWS));
  }
  draw();
}

function query(more = {}) {
  const [zone, hours] = [byId("zone-filter").value, byId("time-filter").value];
  const since = hours && new Date(Date.now() - hours * 3_600_000).toISOString();
  return new URLSearchParams(Object.entries({ zone, since, ...more }).filter(([, value]) => value));
}

const isChosen = (event) => !byId("zone-filter").value || event.zones.includes(byId("zone-filter").value);

async function load(cursor = null, limit = PAGE) {
  const number = ++loads;
  try {
    const page = await api("GET", `api/events?${query({ limit, cursor })}`);
    if (number !== loads) return; // a later request has overtaken it
    [ended, next, problem] = [[...(cursor ? ended : []), ...page.events], page.next, null];
  } catch (error) {
    [ended, problem] = [ended.slice(0, MOST_ROWS), error.message];
  }
  draw();
}

function draw() {
  const events = [...(live && isChosen(live) ? [live] : []), ...ended.filter(({ id }) => id !== live?.id)];
  byId("event-rows").replaceChildren(...events.map(row));
  byId("events-note").textContent = problem ?? (events.length ? "" : "No events. Each sound will be listed here.");
  byId("older").hidden = !next;
}

function row(event) {
  const cell = (name, ...children) => html("td", { class: name }, ...children);
  const isLive = event.phase !== "end";
  return html(
    "tr",
    { class: isLive ? "live" : "" },
    cell("started", isLive ? "● Now" : moment(new Date(event.started))),
    cell("length", isLive ? "going on" : length(event.duration_s)),
    cell("closest", event.uncertain ? "Uncertain" : metres(event.closest_m)),
    cell("motion", ARROWS[event.motion] + capitalised(event.motion)),
    cell("microphone", event.nearest_name),
    cell("peak", `${event.peak_dbfs.toFixed(0).replace("-", "−")} dBFS`),
    cell("zones", ...event.zones.map((zone) => pill(zone, "accent"))),
  );
}

function moment(date) {
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], { timeStyle: "medium", dateStyle: isToday ? undefined : "medium" });
}

const length = (seconds) => (seconds < 120 ? `${Math.round(seconds)} s` : `${Math.round(seconds / 60)} min`);

async function download() {
  try {
    // Fetched, not linked: a link cannot carry the token.
    const href = URL.createObjectURL(await (await request("GET", `api/events.csv?${query()}`)).blob());
    html("a", { href, download: "events.csv" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    problem = error.message;
    draw();
  }
}

byId("zone-filter").onchange = byId("time-filter").onchange = () => load();
byId("older").onclick = () => load(next);
byId("export").onclick = download;
