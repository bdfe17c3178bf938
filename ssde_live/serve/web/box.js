// What the page knows of the box and of each of its sources, from the messages so far.

import { chosen } from "./address.js";

export const TIMELINE_MS = 60_000;
const FRESH_MS = 3500;
const REACHES_M = [4, 6, 8, 12, 20];

export const reachFor = (distancesM) =>
  REACHES_M.find((reachM) => distancesM.every((distanceM) => distanceM <= reachM)) ?? REACHES_M.at(-1);

export const worstOf = (statuses) =>
  statuses.find(({ state }) => state !== "listening" && state !== "stopping") ??
  statuses.find(({ state }) => state === "listening") ??
  statuses[0];

// A sound card, a camera or a recording.
class Source {
  statuses = new Map(); // by channel
  event = null; // the one that is open

  constructor({ name, channels }, hello, predictions = []) {
    this.name = name;
    this.channels = channels;
    this.layout = hello.layouts.find((each) => each.source === name && Object.keys(each.positions_m).length > 1);
    this.zones = hello.zones.filter(
      (zone) =>
        (zone.source ?? name) === name &&
        channels.includes(zone.channel ?? channels[0]) &&
        (!zone.area_m || this.layout),
    );
    // Each has atMs, by this page's clock because the box's may differ, and the eventId that it was the distance of.
    this.predictions = predictions;
  }

  take(message) {
    const nowMs = performance.now();
    if (message.type === "status") {
      this.statuses.set(message.channel, message);
    } else if (message.type === "prediction") {
      this.predictions.push({ ...message, atMs: nowMs, eventId: this.#eventIdOf(message) });
    } else if (message.type === "event") {
      this.event = message.phase === "end" ? null : message;
      // A frame's predictions come before what that frame does to the event.
      const latest = this.predictions.at(-1);
      const frame = this.event && isFresh(latest) ? this.predictions.filter(({ time }) => time === latest.time) : [];
      for (const each of frame) each.eventId = this.#eventIdOf(each);
    }
    while (nowMs - this.predictions[0]?.atMs > TIMELINE_MS) this.predictions.shift();
  }

  nameOf(channel) {
    return this.statuses.get(channel)?.name ?? `Channel ${channel}`;
  }

  // A channel's distance to the sound that is going on. An old one must never pass for it.
  current(channel) {
    const latest = this.predictions.findLast((each) => each.channel === channel && this.#isOfSound(each));
    return isFresh(latest) && this.statuses.get(channel)?.level_dbfs != null ? latest : null;
  }

  // From the event's own microphone, or none: the others are farther, and must not stand in for it.
  get nearest() {
    return this.event && this.current(this.event.nearest_channel);
  }

  // How far the charts reach.
  get reachM() {
    const edgesM = this.zones.map((zone) => zone.under_m ?? zone.over_m ?? 0);
    return reachFor([...edgesM, ...this.predictions.filter((each) => !each.uncertain).map((each) => each.tracked_m)]);
  }

  #eventIdOf(prediction) {
    return this.#isOfSound(prediction) && prediction.channel === this.event.nearest_channel ? this.event.id : null;
  }

  // Not the TV or a click between two sentences.
  #isOfSound({ kind, known_source }) {
    const { event } = this;
    if (!event || known_source !== event.known_source) return false;
    return kind !== "other" || event.kind === "other" || known_source !== null;
  }
}

const isFresh = (prediction) => performance.now() - prediction?.atMs < FRESH_MS;

export const box = {
  hello: null,
  lostBecause: null,
  sources: new Map(), // by name
  health: null, // from /healthz

  get isOnline() {
    return this.hello !== null && this.lostBecause === null;
  },

  get statuses() {
    return [...this.sources.values()].flatMap((source) => [...source.statuses.values()]);
  },

  get isPaused() {
    return this.statuses.some((status) => status.paused);
  },

  get hasSeveralSources() {
    return this.sources.size > 1;
  },

  // The source that the live panels show.
  get watched() {
    return this.sources.get(chosen("watch")) ?? this.sources.values().next().value;
  },

  // What to call a microphone where those of all sources stand together.
  inputName(source, name) {
    if (!this.hasSeveralSources) return name;
    return /^Channel \d+$/.test(name) && this.sources.get(source)?.channels.length === 1
      ? source
      : `${name} (${source})`;
  },

  take(message) {
    if (message.type !== "hello") return this.sources.get(message.source)?.take(message);
    const sources = message.sources.map((each) => new Source(each, message, this.sources.get(each.name)?.predictions));
    Object.assign(this, {
      hello: message,
      lostBecause: null,
      sources: new Map(sources.map((each) => [each.name, each])),
    });
  },

  lose(reason) {
    Object.assign(this, { lostBecause: reason, health: null });
    for (const source of this.sources.values()) source.event = null;
  },
};
