// One opening of the calibration dialog. The daemon holds the takes and is asked again and again, so every phone
// shows the same, and none shows takes that a restart has ended.

import { api, withQuery } from "../daemon.js";

const SUGGESTED_M = [1, 2, 3];
const COUNTDOWN_S = 3;
const POLL_MS = 500;

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
let rowCount = 0;

// A row shows the daemon's take at `takeM`, or else is a field that holds `typed`. What is typed never picks a take.
const newRow = (typed, isEdited = false) => ({ key: `row-${++rowCount}`, typed: String(typed), takeM: null, isEdited });

// The path, under the calibration's, of what is being recorded.
function recordingIn(status) {
  const take = status?.takes.find(({ state }) => state === "recording");
  if (take) return `/takes/${take.distance_m}`;
  return status?.walk?.state === "recording" ? "/walk" : null;
}

export class CalibrationSession {
  status = null; // null while the daemon's state is not known
  rows = SUGGESTED_M.map((distanceM) => newRow(distanceM));
  countdown = null; // { row, leftS }, where the walk test's row is null
  outcome = null; // the daemon's note on finishing or removing, which it gives only once
  refusal = null;
  lostBecause = null;
  #pathTo;
  #onChange;
  #changing = null; // the request under way
  #changes = 0;
  #startedHere = null; // the path of the recording that this page began
  #isOpen = true;

  constructor(source, channel, onChange) {
    this.#pathTo = (tail) => withQuery(`api/channels/${channel}/calibration${tail}`, { source });
    this.#onChange = () => this.#isOpen && onChange();
    this.#follow();
  }

  get isBusy() {
    return !this.status || Boolean(this.#changing || this.countdown || recordingIn(this.status));
  }

  get goodTakes() {
    return this.status?.takes.filter((take) => take.state === "done" || take.has_earlier) ?? [];
  }

  takeOf(row) {
    return this.status?.takes.find((take) => take.distance_m === row.takeM);
  }

  addRow() {
    this.rows.push(newRow("", true));
    this.#onChange();
    return this.rows.at(-1);
  }

  record(row, duration_s) {
    const distance_m = row.takeM ?? Number(row.typed);
    const repeated = this.rows.find((each) => each.takeM === distance_m);
    return this.#start(repeated ?? row, "/takes", { distance_m, duration_s });
  }

  startWalk() {
    return this.#start(null, "/walk");
  }

  // The request that stops a take also removes a finished one, so the daemon is first asked which it is.
  async stop(onlyPath = null) {
    if (this.countdown?.leftS) {
      this.countdown = null;
      return this.#onChange();
    }
    await this.#changing;
    const path = recordingIn(await api("GET", this.#pathTo("")).catch(() => null));
    if (path && path === (onlyPath ?? path)) await this.change("DELETE", path);
  }

  // Nobody is talking any more. A recording that another phone began is left alone.
  async close() {
    this.#isOpen = false;
    this.countdown = null;
    await this.#changing;
    if (this.#startedHere) await this.stop(this.#startedHere);
  }

  // One at a time, so that a second tap does nothing. With no tail, it is of the calibration itself.
  async change(method, tail = "", body = undefined) {
    if (this.#changing) return;
    this.refusal = this.outcome = null;
    this.#changing = api(method, this.#pathTo(tail), body).then(
      (status) => {
        this.outcome = tail ? null : status.note;
        this.#adopt(tail ? status : { ...status, note: null });
        if (method === "POST") this.#startedHere = recordingIn(status);
      },
      (error) => (this.refusal = error.message),
    );
    this.#onChange();
    await this.#changing;
    this.#changing = null;
    this.#changes++;
    this.#onChange();
  }

  async #start(row, tail, body) {
    const countdown = (this.countdown = { row, leftS: COUNTDOWN_S });
    for (this.refusal = null; countdown.leftS > 0; countdown.leftS--) {
      this.#onChange();
      await sleep(1000);
      if (this.countdown !== countdown) return;
    }
    await this.change("POST", tail, body);
    this.countdown = null;
    this.#onChange();
  }

  async #follow() {
    while (this.#isOpen) {
      const changes = this.#changes;
      const answer = await api("GET", this.#pathTo("")).catch((error) => error);
      const isOvertaken = this.#changing || changes !== this.#changes;
      if (!isOvertaken) {
        this.lostBecause = answer instanceof Error ? answer.message : null;
        if (this.lostBecause) this.status = this.outcome = this.refusal = null;
        else this.#adopt(answer);
        this.#onChange();
      }
      await sleep(POLL_MS);
    }
  }

  #adopt(status) {
    this.status = status;
    if (recordingIn(status) !== this.#startedHere) this.#startedHere = null;
    for (const row of this.rows) if (!this.takeOf(row)) row.takeM = null;
    for (const { distance_m } of status.takes) {
      Object.assign(this.#rowFor(distance_m), { takeM: distance_m, typed: String(distance_m) });
    }
  }

  // The row that has the take or began it, else the closest that nobody has typed in, else a new one.
  #rowFor(distanceM) {
    const gapM = (row) => Math.abs(Number(row.typed) - distanceM);
    const free = this.rows.filter((row) => row.takeM === null);
    const row =
      this.rows.find((each) => each.takeM === distanceM) ??
      free.find((each) => each === this.countdown?.row && gapM(each) === 0) ??
      free.filter((each) => !each.isEdited).sort((a, b) => gapM(a) - gapM(b))[0];
    if (!row) this.rows.push(newRow(distanceM));
    return row ?? this.rows.at(-1);
  }
}
