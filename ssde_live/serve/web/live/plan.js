// The floor plan: the sound with its radius and trail, past events, and where the layout cannot place a sound.

import { line } from "../chart.js";
import { api, withQuery } from "../daemon.js";
import { byId, html, series, show, svg } from "../dom.js";
import { Floor } from "../floor.js";
import { redrawSoon } from "../redraw.js";
import { knownPlaces } from "../setup/known-sources.js";
import { metres } from "../words.js";

const MOST_HEIGHT_PX = 380;
const TRAIL_MS = 20_000;
const PAST_PLACES = 100;

const plans = new Map(); // by source: its coverage, and its past events and alerts that have a position

export const forgetPlans = () => plans.clear();

export function noteForPlan(message) {
  const plan = plans.get(message.source);
  if (plan && message.type === "alert") remember(plan, "alerts", [message]);
  if (plan && message.phase === "end" && !message.minor) remember(plan, "events", [message]);
}

function remember(plan, table, rows) {
  const unique = new Map([...plan[table], ...rows.filter((each) => each.position_m)].map((each) => [each.id, each]));
  plan[table] = [...unique.values()].sort((a, b) => a.id - b.id).slice(-PAST_PLACES);
}

function planOf({ name: source }) {
  if (!plans.has(source)) {
    const plan = { coverage: null, events: [], alerts: [] };
    plans.set(source, plan);
    // The plan is of use without these, and a lost connection or history has a notice of its own.
    const fetched = (path, query, keep) =>
      api("GET", withQuery(path, query))
        .then(keep)
        .then(redrawSoon, () => {});
    fetched("api/coverage", { source }, (coverage) => (plan.coverage = coverage));
    for (const table of ["events", "alerts"]) {
      fetched(`api/${table}`, { source, limit: PAST_PLACES }, (page) => remember(plan, table, page[table]));
    }
  }
  return plans.get(source);
}

export function drawLivePlan(source) {
  const { coverage, events, alerts } = planOf(source);
  const { event, nearest } = source;
  const known = knownPlaces(source.name);
  const heardM = source.predictions.map((each) => each.position_m).filter(Boolean);
  const floor = new Floor(byId("plan"), source, MOST_HEIGHT_PX, [...(coverage ? cornersOf(coverage) : []), ...heardM]);
  const blind = coverage && blindCells(floor, coverage);
  const occupied = event?.current_zones ?? [];
  const over = [
    svg(
      "g",
      {},
      events.map((each) => floor.circle(each.position_m, 3.5, "past")),
    ),
    svg(
      "g",
      {},
      alerts.map((each) => floor.circle(each.position_m, 3.5, "past alerted")),
    ),
    svg(
      "g",
      {},
      known.map((placeM) => floor.circle(placeM, 7, "known")),
    ),
    nearest &&
      svg("g", { class: `sound ${event.minor || nearest.uncertain ? "uncertain" : ""}` }, sound(floor, source)),
  ];
  show(byId("plan"), floor.parts({ under: blind, over, occupied }));

  const entry = (mark, text) => html("li", {}, html("span", { class: `mark ${mark}` }), text);
  show(
    byId("plan-key"),
    source.zones.map((zone) => zoneEntry(zone, floor, source, occupied.includes(zone.name))),
    events.length > 0 && entry("past", "Past event"),
    alerts.length > 0 && entry("past alerted", "Past alert"),
    known.length > 0 && entry("known", "Known source"),
    blind && entry("blind", "No position here"),
  );
  show(byId("coverage"), coverage?.summary);
}

// As much as is known: a place, else a direction, else only a distance from the nearest microphone.
function sound(floor, { nearest, event, predictions }) {
  const { position_m, radius_m, bearing_deg, method, tracked_m, channel } = nearest;
  // A place that is not from geometry is a measured direction and an estimated distance.
  const direction = bearing_deg !== null && !(position_m && method === "geometry") && bearing(floor, bearing_deg);
  if (position_m) {
    const trail = predictions.filter(
      (each) => each.eventId === event.id && each.position_m && nearest.atMs - each.atMs < TRAIL_MS,
    );
    return [
      direction,
      floor.circle(position_m, (radius_m ?? 0) * floor.pxPerM, "radius"),
      trail.length > 1 &&
        line(
          trail.map((each) => floor.px(each.position_m)),
          "trail",
        ),
      floor.circle(position_m, 6, "place"),
    ];
  }
  if (direction) return direction;
  const centreM = floor.microphonesM[channel];
  return centreM && floor.circle(centreM, tracked_m * floor.pxPerM, `track ${series(channel)}`);
}

function bearing(floor, bearingDeg) {
  const [x, y] = floor.middleM;
  const angle = (bearingDeg * Math.PI) / 180;
  const pastWallsM = (floor.frame.width + floor.frame.height) / floor.pxPerM;
  return line(
    [floor.px([x, y]), floor.px([x + pastWallsM * Math.cos(angle), y + pastWallsM * Math.sin(angle)])],
    "trail bearing",
  );
}

const cornersOf = ({ origin_m: [x, y], step_m, radius_m: rows }) => [
  [x, y],
  [x + rows[0].length * step_m, y + rows.length * step_m],
];

// Nothing where the layout places no sound at all: the summary says so.
function blindCells(floor, { origin_m: [x, y], step_m, radius_m: rows }) {
  const side = step_m * floor.pxPerM + 0.2; // no seams between the cells
  const cell = (column, row) => `M${floor.px([x + column * step_m, y + row * step_m])}h${side}v${-side}h${-side}z`;
  const cells = rows.flatMap((radii, row) =>
    radii.flatMap((radiusM, column) => (radiusM === null ? [cell(column, row)] : [])),
  );
  return cells.length > 0 && cells.length < rows.flat().length && svg("path", { class: "blind", d: cells.join("") });
}

// The zones that the plan itself cannot name.
function zoneEntry(zone, floor, source, isOccupied) {
  const { name, area_m, over_m, under_m, channel } = zone;
  if (area_m && floor.labelOf(zone) === name) return null;
  const band = [over_m && `over ${metres(over_m)}`, under_m && `under ${metres(under_m)}`]
    .filter(Boolean)
    .join(" and ");
  const from = channel ? source.nameOf(channel) : "the nearest microphone";
  return html(
    "li",
    { class: isOccupied && "occupied" },
    area_m ? `${floor.labelOf(zone)}: ${name}` : `${name}: ${band} from ${from}`,
  );
}
