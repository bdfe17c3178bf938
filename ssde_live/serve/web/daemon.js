// The connection to the daemon: its API, and a WebSocket that comes back by itself.

const RETRY_MS = 1500;
const SILENCE_MS = 5000; // a status is due every second
const TOKEN_KEY = "ssde-live-token";

const token = () => sessionStorage.getItem(TOKEN_KEY) ?? localStorage.getItem(TOKEN_KEY);

export function setToken(value, isRemembered) {
  for (const store of [sessionStorage, localStorage]) store.removeItem(TOKEN_KEY);
  (isRemembered ? localStorage : sessionStorage).setItem(TOKEN_KEY, value);
}

export async function request(method, path, body) {
  const headers = body ? { "Content-Type": "application/json" } : {};
  // A header cannot hold what was pasted by mistake; replaced, it is simply a wrong token.
  if (token()) headers.Authorization = `Bearer ${token().replace(/[^ -\xff]/gu, "?")}`;
  const reply = await fetch(path, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("The daemon does not answer.");
  });
  if (reply.ok) return reply;
  const answer = await reply.json().catch(() => ({ detail: `The daemon answers ${reply.status}.` }));
  throw Object.assign(new Error(answer.detail), { status: reply.status, body: answer });
}

export const api = async (...details) => (await request(...details)).json();

export async function connect(handlers) {
  const retry = (reason) => {
    handlers.onLost(reason);
    setTimeout(() => connect(handlers), RETRY_MS);
  };
  try {
    await request("GET", "api/pause"); // a refused WebSocket does not say why
  } catch (error) {
    return error.status === 401 ? handlers.onLocked(Boolean(token())) : retry(error.message);
  }
  const socket = new WebSocket(new URL("ws", location.href).href.replace(/^http/, "ws"));
  let timer;
  const lose = () => {
    clearTimeout(timer);
    socket.onclose = socket.onmessage = null;
    socket.close();
    retry("The daemon does not answer.");
  };
  const expectMore = () => {
    clearTimeout(timer);
    timer = setTimeout(lose, SILENCE_MS);
  };
  socket.onopen = () => token() && socket.send(JSON.stringify({ type: "auth", token: token() }));
  socket.onclose = lose;
  socket.onmessage = ({ data }) => {
    expectMore();
    handlers.onMessage(JSON.parse(data));
  };
  expectMore();
}
