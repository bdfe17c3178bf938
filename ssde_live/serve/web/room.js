// What the page knows of the room, from the messages so far.

export const TIMELINE_MS = 60_000;
const FRESH_MS = 3500;
const REACHES_M = [4, 6, 8, 12, 20];

export const room = {
  hello: null,
  lostBecause: null,
  statuses: new Map(), // by channel
  predictions: [], // each with atMs, by this page's clock: the box's may differ
  event: null,

  get isOnline() {
    return this.hello !== null && this.lostBecause === null;
  },

  get isPaused() {
    return [...this.statuses.values()].some((status) => status.paused);
  },

  take(message) {
    const nowMs = performance.now();
    if (message.type === "hello") {
      Object.assign(this, { hello: message, lostBecause: null, event: null, statuses: new Map() });
    } else if (message.type === "status") {
      this.statuses.set(message.channel, message);
    } else if (message.type === "prediction") {
      this.predictions.push({ ...message, atMs: nowMs });
    } else if (message.type === "event") {
      this.event = message.phase === "end" ? null : message;
    }
    while (nowMs - this.predictions[0]?.atMs > TIMELINE_MS) this.predictions.shift();
  },

  lose(reason) {
    Object.assign(this, { lostBecause: reason, event: null });
  },

  // A channel's distance now. An old one must never pass for it.
  current(channel) {
    const latest = this.predictions.findLast((each) => each.channel === channel);
    const hasAudio = this.isOnline && !this.isPaused && this.statuses.get(channel)?.level_dbfs != null;
    return hasAudio && latest && performance.now() - latest.atMs < FRESH_MS ? latest : null;
  },

  // The latest prediction of the microphone that is nearest to the sound.
  nearest() {
    return [this.event?.nearest_channel, ...this.statuses.keys()].map((channel) => this.current(channel)).find(Boolean);
  },

  // How far the charts reach.
  reachM() {
    const edgesM = (this.hello?.zones ?? []).map((zone) => zone.under_m ?? zone.over_m);
    const sure = this.predictions.filter((each) => !each.uncertain);
    const farthestM = Math.max(0, ...edgesM, ...sure.map((each) => each.tracked_m));
    return REACHES_M.find((reachM) => farthestM <= reachM) ?? REACHES_M.at(-1);
  },
};
