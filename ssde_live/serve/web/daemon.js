// The connection to the daemon: its API, and one WebSocket that comes back by itself.

const RETRY_MS = 1500;
const SILENCE_MS = 5000; // a status is due every second
const ANSWER_MS = 20_000;
const NO_ANSWER = "The daemon does not answer.";

let token = null;
let hangUp = () => {};

export function withQuery(path, values) {
  const query = String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));
  return query ? `${path}?${query}` : path;
}

export async function request(method, path, body, signal) {
  const headers = body ? { "Content-Type": "application/json" } : {};
  // A header cannot hold what was pasted by mistake; replaced, it is simply a wrong token.
  if (token) headers.Authorization = `Bearer ${token.replace(/[^ -\xff]/gu, "?")}`;
  const reply = await fetch(path, { method, headers, signal, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error(NO_ANSWER);
  });
  if (reply.ok) return reply;
  const answer = await reply.json().catch(() => null);
  const detail = answer?.detail ?? `The daemon, or a proxy before it, answers with error ${reply.status}.`;
  throw Object.assign(new Error(detail), { status: reply.status, body: answer });
}

export async function api(method, path, body, patienceMs = ANSWER_MS) {
  const reply = await request(method, path, body, AbortSignal.timeout(patienceMs));
  return reply.json().catch(() => {
    throw new Error(NO_ANSWER);
  });
}

// Each call ends the one before it, so there is never a second socket or a second loop of retries.
export async function connect(offeredToken, handlers) {
  hangUp();
  token = offeredToken;
  let [socket, timer, isOver, hasOpened] = [null, null, false, false];
  const end = () => {
    isOver = true;
    clearTimeout(timer);
    if (socket) Object.assign(socket, { onopen: null, onmessage: null, onclose: null }).close();
  };
  const retry = (reason) => {
    if (isOver) return;
    end();
    handlers.onLost(reason);
    timer = setTimeout(() => connect(offeredToken, handlers), RETRY_MS);
  };
  const expectMore = () => {
    clearTimeout(timer);
    timer = setTimeout(() => retry(NO_ANSWER), SILENCE_MS);
  };
  hangUp = end;

  const refusal = await api("GET", "api/pause", null, SILENCE_MS).then(
    () => null,
    (error) => error,
  );
  if (isOver) return;
  if (refusal) return refusal.status === 401 ? handlers.onLocked() : retry(refusal.message);
  handlers.onAdmitted();

  socket = new WebSocket(new URL("ws", location.href).href.replace(/^http/, "ws"));
  socket.onopen = () => {
    hasOpened = true;
    if (token) socket.send(JSON.stringify({ type: "auth", token }));
  };
  socket.onmessage = ({ data }) => {
    expectMore();
    handlers.onMessage(JSON.parse(data));
  };
  socket.onclose = async ({ reason }) => retry(reason || (hasOpened ? NO_ANSWER : await whyNoSocket()));
  expectMore();
}

// A browser hides why a WebSocket was refused. A POST carries the same Origin header, and this one changes nothing.
const whyNoSocket = () =>
  api("POST", "ws").then(
    () => NO_ANSWER,
    (error) => error.message,
  );
