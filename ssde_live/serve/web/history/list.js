// The history: events or alerts, newest first, under the events that are going on.

import { choose } from "../address.js";
import { box } from "../box.js";
import { api, request, withQuery } from "../daemon.js";
import { byId, html, show } from "../dom.js";
import { redraw } from "../redraw.js";
import { counted } from "../words.js";
import {
  clearFilters,
  fillFilters,
  isBackwards,
  isFiltered,
  isSelected,
  onFilterChange,
  selection,
  table,
} from "./filters.js";
import { alertRows, eventRows, headings } from "./rows.js";

const [FIRST_ROWS, MORE_ROWS] = [10, 100];
const REFRESH_MS = 500; // at most this often, however many sources there are

// Replaced whole when the filters change, so that no row or cursor of one filter can show under another.
let list = null;
let drawn = null; // what the rows on the page were made from

export function startHistory() {
  fillFilters();
  list = {
    table: table(),
    rows: [],
    justEnded: [],
    next: null,
    count: null,
    problem: null,
    isLong: false,
    isBehind: false,
  };
  drawn = null;
  load(list);
  redraw();
}

export function showAlerts() {
  clearFilters();
  switchTo("alerts");
  byId("history").scrollIntoView();
}

export function noteForHistory(message) {
  const isListed = list.table === "alerts" ? message.type === "alert" : message.phase === "end" && isSelected(message);
  if (!isListed) return;
  if (list.isLong) {
    list.isBehind = true; // rows must not move under someone who is reading far down
    return;
  }
  if (message.type === "event") list.justEnded = [message, ...list.justEnded].slice(0, FIRST_ROWS);
  const own = list;
  own.timer ??= setTimeout(() => {
    own.timer = null;
    if (!own.isLong) load(own);
  }, REFRESH_MS);
}

async function load(own, cursor = null) {
  const [ticket, awaited] = [(own.ticket = Symbol()), own.justEnded];
  if (own !== list) return;
  const query = cursor
    ? { ...own.selection, cursor, limit: MORE_ROWS }
    : { ...(own.selection = selection()), limit: FIRST_ROWS };
  try {
    const page = await api("GET", withQuery(`api/${own.table}`, query));
    if (own.ticket !== ticket) return; // a later request has overtaken it
    own.justEnded = own.justEnded.filter((event) => !awaited.includes(event));
    Object.assign(own, {
      rows: [...(cursor ? own.rows : []), ...page[own.table]],
      next: page.next,
      count: page.count,
      problem: null,
    });
  } catch (error) {
    if (own.ticket === ticket)
      own.problem = { text: `The list could not be loaded. ${error.message}`, retry: () => load(own, cursor) };
  }
  redraw();
}

export function drawHistory() {
  const isEvents = list.table === "events";
  const open =
    isEvents && !list.isLong
      ? [...box.sources.values()].map((each) => each.event).filter((each) => each && isSelected(each))
      : [];
  const parts = [list.rows, list.justEnded, ...open];
  if (parts.length !== drawn?.length || parts.some((part, place) => part !== drawn[place])) {
    const ended = [...list.justEnded.filter(({ id }) => !list.rows.some((row) => row.id === id)), ...list.rows];
    const going = open.filter(({ id }) => !ended.some((row) => row.id === id));
    show(byId("history-head"), headings(list.table));
    show(byId("history-rows"), isEvents ? eventRows(going, ended) : alertRows(ended));
    drawn = parts;
  }
  const isEmpty = !byId("history-rows").children.length;
  byId("history-rows").parentElement.hidden = isEmpty;
  for (const name of ["events", "alerts"]) byId(`show-${name}`).ariaPressed = list.table === name;
  byId("show-alerts").hidden = isEvents && !box.hello.alerts.length;
  show(byId("history-count"), list.count > 0 && counted(list.count, isEvents ? "event" : "alert"));
  show(byId("history-note"), list.problem?.text ?? (isEmpty && emptyNote()));
  byId("history-note").className = list.problem ? "problem" : "muted";
  byId("retry").hidden = !list.problem;
  byId("older").hidden = !list.next || Boolean(list.problem);
  byId("newer").hidden = !list.isBehind;
}

function emptyNote() {
  if (list.count === null) return "Loading…";
  if (isBackwards()) return "From must be earlier than To.";
  if (isFiltered()) return `No ${list.table} match the filters.`;
  return list.table === "events" ? "No events yet. Each sound will be listed here." : "No alerts yet.";
}

function switchTo(name) {
  choose({ list: name === "alerts" && name });
  startHistory();
}

async function download() {
  const own = list;
  const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  try {
    // Fetched, not linked: a link cannot carry the token.
    const reply = await request("GET", withQuery(`api/${own.table}.csv`, { ...selection(), timezone }));
    const href = URL.createObjectURL(await reply.blob());
    html("a", { href, download: `${own.table}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    if (own.problem?.retry === download) own.problem = null;
  } catch (error) {
    own.problem = { text: `The export failed. ${error.message}`, retry: download };
  }
  redraw();
}

onFilterChange(startHistory);
byId("show-events").onclick = () => switchTo("events");
byId("show-alerts").onclick = () => switchTo("alerts");
byId("export").onclick = download;
byId("retry").onclick = () => list.problem.retry();
byId("newer").onclick = startHistory;
byId("older").onclick = () => {
  Object.assign(list, { isLong: true, isBehind: list.isBehind || Boolean(list.timer) || list.justEnded.length > 0 });
  load(list, list.next);
};
