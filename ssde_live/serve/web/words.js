// Values as people read them. Times are in the browser's own time zone and language.

const KINDS = { scream: "Scream or cry", glass: "Breaking glass", knock: "Knock, bang or steps", other: "Other sound" };
const TONES = { listening: "good", starting: "", stopping: "", clipping: "warn" };

const inStyle = (style) => {
  const format = new Intl.DateTimeFormat([], style);
  return (stamp) => format.format(new Date(stamp));
};

export const day = inStyle({ dateStyle: "full" });
export const timeOfDay = inStyle({ timeStyle: "medium" });
export const dayAndTime = inStyle({ dateStyle: "medium", timeStyle: "medium" });

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

export const metres = (value, isUncertain = false) => `${isUncertain ? "≈" : ""}${value.toFixed(1)}\u00a0m`;

export const decibels = (dbfs) => dbfs.toFixed(0).replace("-", "−");

export function duration(seconds) {
  if (seconds < 120) return `${Math.round(seconds)}\u00a0s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)}\u00a0min` : `${Math.round(seconds / 3600)}\u00a0h`;
}

export const kindName = (kind) => KINDS[kind] ?? capitalised(kind ?? "sound");

export const soundName = ({ known_source, kind }) => known_source ?? kindName(kind);

export const stateName = (state) => (state === "stopping" ? "Stopped" : capitalised(state.replace("_", " ")));

export const stateTone = (state) => TONES[state] ?? "bad";

export const dotted = (...parts) => parts.filter(Boolean).join(" · ");
