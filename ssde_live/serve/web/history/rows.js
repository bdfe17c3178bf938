// The history's rows. Each day has a heading with its whole date, which stays true past midnight.

import { box } from "../box.js";
import { button, html, pill } from "../dom.js";
import { capitalised, day, duration, metres, soundName, timeOfDay } from "../words.js";
import { openEvent, openEventOf } from "./event.js";

const COLUMNS = {
  events: ["Started", "Sound", "Closest", "Length", "Movement", "Microphone", "Zones and alerts"],
  alerts: ["Time", "Rule", "What happened"],
};

const cell = (name, ...children) => html("td", { class: name }, ...children);

export const headings = (table) => COLUMNS[table].map((text) => html("th", { scope: "col" }, text));

export const eventRows = (going, ended) => [going.map(eventRow), byDay(ended, "started", eventRow)];

export const alertRows = (alerts) => byDay(alerts, "time", alertRow);

function byDay(rows, field, rowOf) {
  const days = rows.map((row) => day(row[field]));
  const heading = (text, { type }) =>
    html(
      "tr",
      { class: "day", "data-key": text },
      html("th", { colspan: COLUMNS[`${type}s`].length, scope: "rowgroup" }, text),
    );
  return rows.map((row, place) => [days[place] !== days[place - 1] && heading(days[place], row), rowOf(row)]);
}

// The whole row takes a tap, and the button in it gives the keyboard the same.
const opener = (text, what) => button(text, null, { class: "opener", "aria-label": `${text}: show this ${what}` });

function eventRow(event) {
  const isOver = event.phase === "end";
  return html(
    "tr",
    {
      class: `${isOver ? "opens" : "live"} ${event.minor ? "minor" : ""}`,
      "data-key": event.id,
      onclick: isOver && (() => openEvent(event)),
    },
    cell("time", isOver ? opener(timeOfDay(event.started), "event") : "● Now"),
    cell("sound", soundName(event)),
    cell("closest", event.uncertain ? "Uncertain" : metres(event.closest_m)),
    cell("length", isOver && duration(event.duration_s)),
    cell("motion", capitalised(event.motion)),
    cell("microphone", box.inputName(event.source, event.nearest_name)),
    cell(
      "zones",
      event.zones.map((zone) => pill(zone, "accent")),
      event.alerts.map((name) => pill(`Alert: ${name}`, "alert")),
    ),
  );
}

function alertRow(alert) {
  const hasEvent = alert.event_id !== null;
  return html(
    "tr",
    { class: hasEvent && "opens", "data-key": alert.id, onclick: hasEvent && (() => openEventOf(alert)) },
    cell("time", hasEvent ? opener(timeOfDay(alert.time), "alert's event") : timeOfDay(alert.time)),
    cell("rule", pill(alert.alert, "alert")),
    cell("text", box.hasSeveralSources ? `${alert.source}: ${alert.text}` : alert.text),
  );
}
