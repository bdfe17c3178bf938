// With several sources, a tile for each: what it hears now, and the choice of which one the live panels show.

import { choose } from "../address.js";
import { box, worstOf } from "../box.js";
import { button, byId, html, show } from "../dom.js";
import { redraw } from "../redraw.js";
import { dotted, metres, soundName, stateName, stateTone } from "../words.js";

export function drawSources(watched) {
  byId("sources").hidden = !box.hasSeveralSources;
  show(
    byId("sources"),
    [...box.sources.values()].map((source) => tile(source, source === watched)),
  );
}

function tile(source, isWatched) {
  const [words, tone] = activity(source);
  const watch = () => {
    choose({ watch: source.name });
    redraw();
  };
  const content = [html("b", {}, source.name), html("span", { class: `small ${tone}` }, words)];
  return button(content, watch, { "data-key": source.name, "aria-pressed": String(isWatched) });
}

function activity({ statuses, event, nearest }) {
  const state = worstOf([...statuses.values()])?.state;
  if (!box.isOnline || !state) return ["Unknown", ""];
  if (nearest && !event.minor) {
    return [
      dotted(soundName(event), metres(nearest.tracked_m, nearest.uncertain)),
      event.alerts.length ? "alert" : "accent",
    ];
  }
  if (state !== "listening") return [stateName(state), stateTone(state)];
  return [box.isPaused ? "Paused" : nearest ? "Background" : "Quiet", ""];
}
