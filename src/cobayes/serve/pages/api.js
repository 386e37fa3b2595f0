// Talking to the server. A request is repeated until it is answered, and is safe to repeat.
import { sleep } from "./dom.js";

const PASSING = [408, 429, 502, 503, 504, 507];
const [SECONDS_TO_ANSWER, LONGEST_PAUSE] = [20, 5];
const TOKEN = `cobayes ${location.pathname}`;
const connection = document.querySelector("#connection");
const refusal = document.querySelector("#refusal");

/** The server's no, in words for the user. */
export class Refusal extends Error {
  constructor(status, detail) {
    super(detail ?? `The server failed (${status}). Try again.`);
    this.status = status;
  }
}

/** Move a link's token out of the address bar and the history. */
export function takeToken() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (given) {
    sessionStorage.setItem(TOKEN, given);
    history.replaceState(null, "", location.pathname);
  }
  return sessionStorage.getItem(TOKEN);
}

export const linkFor = (token) => `${new URL(".", location)}#token=${encodeURIComponent(token)}`;

/** A template tag for addresses, which escapes each value. */
export const path = (texts, ...values) => String.raw(texts, ...values.map(encodeURIComponent));

/** `slow` requests get as long as they need. */
async function request(address, { method = "GET", body, signal, slow, unsent = "" }) {
  const headers = {
    Authorization: `Bearer ${sessionStorage.getItem(TOKEN)}`,
    "Content-Type": "application/json",
    "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-"),
  };
  for (let pause = 0.25; ; pause = Math.min(2 * pause, LONGEST_PAUSE)) {
    let response, content;
    try {
      const timeout = slow ? null : AbortSignal.timeout(1000 * SECONDS_TO_ANSWER);
      // A redirect comes from something in between, such as a network's login page.
      response = await fetch(address, {
        method,
        headers,
        body: JSON.stringify(body),
        signal: timeout,
        redirect: "error",
      });
      content = await response.blob();
    } catch {
      response = null;
    }
    signal?.throwIfAborted();
    const detail = response && !response.ok ? await detailOf(content) : null;
    if (response && !PASSING.includes(response.status)) {
      connection.textContent = "";
      if (response.ok) return content;
      throw new Refusal(response.status, detail);
    }
    connection.textContent = `${detail ?? "The server cannot be reached."} ${unsent} Trying again…`;
    await sleep(Number(response?.headers.get("Retry-After")) || pause, signal);
  }
}

const parse = async (blob) => JSON.parse(await blob.text());
const detailOf = (blob) =>
  parse(blob).then(
    ({ detail }) => detail,
    () => null,
  );

export const file = (address, signal) => request(address, { signal, slow: true });
export const get = (address, signal) => request(address, { signal }).then(parse);

let writing = Promise.resolve();

/** Writes go one at a time and in order, and go on when their view is left. */
export function send(method, address, body, options) {
  const reply = writing.then(() => request(address, { method, body, ...options })).then(parse);
  writing = reply.then(
    () => refusal.replaceChildren(),
    () => {},
  ); // a success outdates a complaint
  return reply;
}

/** Where an unsent answer waits: one place for each token, named by its checksum. */
function outbox() {
  const letters = [...sessionStorage.getItem(TOKEN)];
  return `${TOKEN} ${letters.reduce((sum, letter) => (31 * sum + letter.codePointAt()) | 0, 0)}`;
}

/** `send` for an answer. It stays on this device until the server replies. */
export async function deliver(method, address, body) {
  const [place, stay] = [outbox(), (event) => event.preventDefault()];
  localStorage.setItem(place, JSON.stringify([method, address, body]));
  addEventListener("beforeunload", stay);
  try {
    return await send(method, address, body, { unsent: "Your answer is kept on this device." });
  } finally {
    localStorage.removeItem(place);
    removeEventListener("beforeunload", stay);
  }
}

export async function deliverUnsent() {
  const unsent = localStorage.getItem(outbox());
  if (unsent) await deliver(...JSON.parse(unsent));
}
