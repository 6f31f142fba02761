// The event stream. Each new connection starts with the whole state, so nothing needs replaying.

import { csrfToken, get, here } from "./api.js";
import { setClock } from "./clock.js";
import { retract } from "./dialogs.js";
import { byId } from "./dom.js";

// The server sends something every 15 seconds.
const SILENCE_MS = 40_000;
const LONGEST_PAUSE_MS = 8000;

export function follow(apply) {
  let source, timer;
  let attempt = 0;
  let failures = 0;

  function later(step, milliseconds) {
    clearTimeout(timer);
    timer = setTimeout(step, milliseconds);
  }

  function hangUp() {
    attempt += 1;
    clearTimeout(timer);
    source?.close();
  }

  function retry() {
    hangUp();
    byId("offline").hidden = failures === 0;
    later(connect, Math.min(250 * 2 ** failures++, LONGEST_PAUSE_MS));
  }

  async function connect() {
    hangUp();
    // A browser allows six connections to a server, and tabs in the background must not use them up.
    if (document.hidden) return;
    const mine = attempt;
    const session = await get("session");
    if (mine !== attempt) return;
    if (session.status === 401 || (session.csrf && session.csrf !== csrfToken)) return location.reload();
    if (session.refused) return retry();
    setClock(session.now);
    source = new EventSource(`api/events${here}`);
    source.onerror = retry;
    source.onmessage = (event) => {
      failures = 0;
      byId("offline").hidden = true;
      retract(document.body.dataset.unreachable);
      later(retry, SILENCE_MS);
      apply(JSON.parse(event.data));
    };
    later(retry, SILENCE_MS);
  }

  document.addEventListener("visibilitychange", connect);
  addEventListener("online", connect);
  addEventListener("offline", retry);
  connect();
}
