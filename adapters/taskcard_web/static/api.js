// Talking to the server. Addresses are relative, so the page also works beneath a proxy's path.

import { retract, tell } from "./dialogs.js";
import { keep, kept } from "./storage.js";

export const csrfToken = document.querySelector("meta[name=csrf-token]").content;
// The query string that names this page's conversation.
export const here = document.body.dataset.address;

const texts = document.body.dataset;
const PATIENCE_MS = 15_000;
const SLOW_MS = 1500;
const RETRY_PAUSES_MS = [300, 1500];
const SLOWEST_BYTES_A_MS = 16;

// Never throws: a failure is a reply with `refused`, and a text for the person. With no answer, its status is 0.
async function ask(path, patience, options) {
  try {
    const response = await fetch(`api/${path}`, { ...options, signal: AbortSignal.timeout(patience) });
    // The limit on a body's size, ours or a proxy's, answers in plain text.
    if (response.status === 413) return { refused: true, text: texts.tooLong, status: 413 };
    if (response.status !== 502 && response.status !== 504) return { ...(await response.json()), status: response.status };
  } catch {}
  return { refused: true, text: texts.unreachable, status: 0 };
}

export const get = (path) => ask(path, 2 * PATIENCE_MS);

// `randomUUID` exists only over HTTPS and on localhost.
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

// The server lets a key take effect once, so a request with no answer can be sent again. `body` is data or a form.
export async function send(path, body, key) {
  const isForm = body instanceof FormData;
  const headers = { "X-CSRF-Token": csrfToken, "Idempotency-Key": key, ...(!isForm && { "Content-Type": "application/json" }) };
  const options = { method: "POST", headers, body: isForm ? body : JSON.stringify(body) };
  const bytes = (isForm ? [...body.values()] : [options.body]).reduce((sum, part) => sum + (part.size ?? part.length), 0);
  const attempt = () => ask(path, PATIENCE_MS + Math.round(bytes / SLOWEST_BYTES_A_MS), options);
  let reply = await attempt();
  for (const pause of RETRY_PAUSES_MS) {
    if (reply.status) break;
    await new Promise((resume) => setTimeout(resume, pause));
    reply = await attempt();
  }
  return reply.status ? reply : { ...reply, text: texts.unconfirmed };
}

// A form that is submitted again, unchanged, keeps its key until it has gone through, also across a reload.
// A press does not: it asks for a state, and the same button may rightly be pressed again later.
export async function post(path, body = {}) {
  const [name, content] = [`unconfirmed ${path}`, JSON.stringify(body)];
  const earlier = kept(name);
  const key = earlier?.content === content ? earlier.key : newKey();
  if (path !== "press") keep(name, { key, content });
  const slow = setTimeout(() => tell({ text: texts.slow, stays: true }), SLOW_MS);
  const reply = await send(path, body, key);
  clearTimeout(slow);
  retract(texts.slow);
  if (!reply.refused && kept(name)?.key === key) keep(name);
  return reply;
}

export function upload(text, files, key = newKey()) {
  const body = new FormData();
  body.append("text", text);
  for (const file of files) body.append("files", file);
  return send(`upload${here}`, body, key);
}
