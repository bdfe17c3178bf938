// Known sources, such as a TV: learning one, the fixed spots that the daemon offers, and removing one.

import { box } from "../box.js";
import { api, withQuery } from "../daemon.js";
import { button, byId, html, show } from "../dom.js";
import { confirmed, named } from "../questions.js";
import { redraw } from "../redraw.js";
import { dotted, duration, kindName, metres } from "../words.js";

const PATH = "api/known-sources";
const LEARNING_POLL_MS = 1000;
const SOUNDING_S = 10;
const PROBLEM_MS = 20_000;

let state = { known: [], learning: null, suggestions: [] };
let problem = null;

const isLearning = () => state.learning?.state === "listening";
const canLearn = () => box.isOnline && !isLearning();

export const knownPlaces = (name) =>
  state.known
    .filter(({ source, position_m }) => position_m && (source ?? name) === name)
    .map((each) => each.position_m);

export async function fetchKnownSources() {
  const before = state;
  const answer = await api("GET", PATH).catch(() => before);
  if (state === before) state = answer; // else a change has overtaken it
}

async function change(method, tail, body) {
  try {
    [state, problem] = [await api(method, PATH + tail, body), null];
  } catch (error) {
    problem = error;
    setTimeout(() => problem === error && (problem = null), PROBLEM_MS);
  }
  redraw();
}

export function drawKnownSources() {
  const { known, learning, suggestions } = state;
  show(byId("known-list"), learning && learningRow(learning), suggestions.map(suggestionRow), known.map(knownRow));
  show(byId("known-problem"), problem?.message);
  byId("learn").ariaDisabled = !canLearn();
}

const action = (text, label, onclick) =>
  button(text, onclick, { class: "quiet", isOff: !box.isOnline, "aria-label": label });

const row = (key, title, details, ...actions) =>
  html(
    "li",
    { "data-key": key },
    html("div", {}, html("h3", {}, title), details),
    html("div", { class: "actions" }, actions),
  );

const note = (...parts) => html("p", { class: "muted small" }, dotted(...parts));

const where = ({ source, position_m }) =>
  dotted(box.hasSeveralSources && source, position_m && `x ${metres(position_m[0])}, y ${metres(position_m[1])}`);

function knownRow(each) {
  const remove = async () => {
    const text = "Its sound will raise events and alerts again, until you learn it anew.";
    if (await confirmed(`Remove ${each.name}?`, text, "Remove")) change("DELETE", withQuery("", { name: each.name }));
  };
  const details = note(where(each), !each.removable && "from the known_sources setting");
  return row(
    `known ${each.source} ${each.name}`,
    each.name,
    details,
    each.removable && action("Remove", `Remove ${each.name}`, remove),
  );
}

function learningRow({ name, state: stage, heard_s, needed_s, detail }) {
  const [title, tone, words] = {
    listening: [
      `Learning ${name}`,
      "muted",
      `Heard ${Math.round(heard_s)} of ${Math.round(needed_s)} s. Please keep quiet.`,
    ],
    done: [`${name} is learned`, "success", ""],
    failed: [`${name} was not learned`, "problem", ""],
  }[stage];
  const details = [
    isLearning() && html("progress", { max: needed_s, value: heard_s, "aria-label": "Progress" }),
    html("p", { class: `small ${tone}` }, `${words} ${detail ?? ""}`.trim()),
  ];
  return row(
    "learning",
    title,
    details,
    action(isLearning() ? "Stop" : "OK", null, () => change("DELETE", "/learning")),
  );
}

function suggestionRow(each) {
  const { id, kind, distance_m, heard_s, silent_s } = each;
  const accept = async () => {
    const text =
      "No sound from that spot will raise an alert, so be sure that it is a machine and not a person's usual seat.";
    const name = await named("What stands there?", text, "Ignore it");
    if (name) change("POST", `/suggestions/${id}`, { name });
  };
  const last = silent_s < SOUNDING_S ? "sounding now" : `last ${duration(silent_s)} ago`;
  return row(
    `suggestion ${id}`,
    `${kindName(kind)} keeps coming from one spot`,
    note(`${metres(distance_m)} away`, where(each), `heard for ${duration(heard_s)}`, last),
    action("Ignore it", null, accept),
    action("Dismiss", null, () => change("DELETE", `/suggestions/${id}`)),
  );
}

byId("learn").onclick = async () => {
  if (!canLearn()) return;
  const source = box.watched.name;
  const text = "Let it play speech at its usual volume, and keep quiet for a minute. No audio is stored.";
  const name = await named(
    box.hasSeveralSources ? `Learn a known source at ${source}` : "Learn a known source",
    text,
    "Start",
  );
  const isTaken = state.known.some((each) => each.name === name);
  if (!name || (isTaken && !(await confirmed(`Replace ${name}?`, "A known source has this name already.", "Replace"))))
    return;
  change("POST", "/learning", { name, source });
};

setInterval(() => box.isOnline && isLearning() && fetchKnownSources().then(redraw), LEARNING_POLL_MS);
