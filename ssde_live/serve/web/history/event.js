// One event in full: its track over time and on the floor, and each visit to a zone.

import { box, reachFor } from "../box.js";
import { axes, line } from "../chart.js";
import { api, withQuery } from "../daemon.js";
import { byId, html, pill, series, show, svg } from "../dom.js";
import { Floor } from "../floor.js";
import {
  capitalised,
  dayAndTime,
  decibels,
  dotted,
  duration,
  kindName,
  metres,
  soundName,
  timeOfDay,
} from "../words.js";

const MOST_PLAN_PX = 240;

const dialog = byId("event");
let shown = null;

export function openEvent(event) {
  shown = event;
  const { closest_m, uncertain, source, nearest_name } = event;
  const closest = uncertain ? "Its distance was uncertain" : `Closest ${metres(closest_m)}`;
  open(
    `${soundName(event)}, ${dayAndTime(event.started)}`,
    dotted(
      closest,
      `nearest to ${box.inputName(source, nearest_name)}`,
      duration(event.duration_s),
      `peak ${decibels(event.peak_dbfs)}\u00a0dBFS`,
    ),
  );
  show(
    byId("event-tags"),
    pill(capitalised(event.motion)),
    event.alerts.map((name) => pill(`Alert: ${name}`, "alert")),
  );
  show(byId("visits"), event.visits.map(visitRow));
  drawTrack();
}

// A source has one event at a time, so it is among the last to start before the alert.
export async function openEventOf({ source, time, event_id, alert, text }) {
  let missing = "Its event is still going on, or is no longer stored.";
  try {
    const { events } = await api("GET", withQuery("api/events", { source, until: time, minor: true, limit: 5 }));
    const event = events.find(({ id }) => id === event_id);
    if (event) return openEvent(event);
  } catch (error) {
    missing = error.message;
  }
  shown = null;
  open(`${alert}, ${dayAndTime(time)}`, `${text} ${missing}`);
}

function open(title, summary) {
  show(byId("event-title"), title);
  show(byId("event-summary"), summary);
  byId("event-details").hidden = !shown;
  dialog.showModal();
}

function visitRow({ zone, started, duration_s, kind, closest_m, name }) {
  const facts = dotted(
    timeOfDay(started),
    duration(duration_s),
    kind && kindName(kind),
    `closest ${metres(closest_m)} from ${name}`,
  );
  return html("li", {}, html("b", {}, zone), html("p", { class: "muted small" }, facts));
}

function drawTrack() {
  if (!shown || !dialog.open) return;
  const { track, visits, duration_s, nearest_channel, position_m } = shown;
  const source = box.sources.get(shown.source);
  const placesM = [...track.map((point) => point.position_m), position_m].filter(Boolean);
  byId("event-track").parentElement.hidden = !track.length;
  byId("event-plan").parentElement.hidden = !source?.layout || !placesM.length;

  const chart = byId("event-track");
  const marks = [
    [0, "0"],
    [1, duration(duration_s)],
  ];
  const { x, y, grid } = axes(chart, reachFor(track.map((point) => point.distance_m)), marks);
  const at = (afterS) => x(Math.min(afterS / duration_s, 1));
  const stay = ({ after_s, duration_s: stayS }) =>
    svg("rect", {
      class: "visit",
      x: at(after_s),
      width: at(after_s + stayS) - at(after_s),
      y: y(Infinity),
      height: y(0) - y(Infinity),
    });
  const points = track.map((point) => [at(point.after_s + 0.5), y(point.distance_m)]); // the middle of its frame
  show(chart, track.length > 0 && [visits.map(stay), grid, line(points, `track ${series(nearest_channel)}`)]);
  const inZone = visits.length > 0 && html("li", {}, html("span", { class: "mark visit" }), "In a zone");
  show(byId("event-key"), track.length > 0 && [html("li", {}, "Distance from the nearest microphone"), inZone]);

  if (byId("event-plan").parentElement.hidden) return;
  const floor = new Floor(byId("event-plan"), source, MOST_PLAN_PX, placesM);
  const path = [
    position_m && floor.circle(position_m, (shown.radius_m ?? 0) * floor.pxPerM, "radius"),
    line(
      placesM.map((placeM) => floor.px(placeM)),
      "trail",
    ),
    floor.circle(placesM.at(-1), 5, "place"),
  ];
  show(byId("event-plan"), floor.parts({ over: svg("g", { class: "sound" }, path), occupied: shown.zones }));
}

addEventListener("resize", drawTrack);
