// The sound that is going on: its distance as a number, above a floor plan or else rings.

import { box } from "../box.js";
import { byId, pill, show } from "../dom.js";
import { capitalised, dotted, metres, soundName } from "../words.js";
import { drawLivePlan } from "./plan.js";
import { drawRings } from "./rings.js";

export function drawNow(source) {
  const { nearest, event } = source;
  const [figure, caption] = nearest ? describe(nearest, source) : describeIdle(source);
  show(byId("now-title"), box.hasSeveralSources ? `Now at ${source.name}` : "Now");
  show(byId("distance"), figure);
  show(byId("unit"), nearest && "m");
  byId("figure").classList.toggle("idle", !nearest || nearest.uncertain || event.minor);
  byId("now").classList.toggle("several-inputs", source.channels.length > 1);
  show(byId("caption"), caption);
  show(byId("tags"), nearest && tags(event, nearest));
  byId("rings-view").hidden = Boolean(source.layout);
  byId("plan-view").hidden = !source.layout;
  (source.layout ? drawLivePlan : drawRings)(source);
}

function describe({ tracked_m, interval_m: [nearM, farM], channel, uncertain }, source) {
  const from = source.channels.length > 1 && `from ${source.nameOf(channel)}`;
  return [
    (uncertain ? "≈" : "") + tracked_m.toFixed(1),
    dotted(from, `80% within ${nearM.toFixed(1)} to ${metres(farM)}`),
  ];
}

function describeIdle({ statuses, event }) {
  if (!box.isOnline) return ["–", "Not connected"];
  if (box.isPaused) return ["Paused", "No distances are published"];
  const those = [...statuses.values()].filter(({ channel }) => channel === (event?.nearest_channel ?? channel));
  return those.some(({ state }) => state === "listening") ? ["Quiet", "No sound to measure"] : ["–", "No usable audio"];
}

function tags(event, { uncertain }) {
  if (event.minor) return pill(event.known_source ? `Known source: ${event.known_source}` : "Background");
  return [
    event.kind && pill(soundName(event), "strong"),
    event.motion !== "still" && pill(capitalised(event.motion)),
    event.current_zones.map((zone) => pill(zone, "accent")),
    uncertain && pill("Uncertain", "warn"),
  ];
}
