// Messages on their way. Each is kept until the server has confirmed it, and shown if that takes a while.

import { get, here, send, upload } from "./api.js";
import { byId, on } from "./dom.js";
import { limitsText } from "./files.js";

const SLOW_MS = 500;

// `changed` is told of all that are left, `settled` of each reply, and `takenBack` of a message to be edited.
export function makeOutbox(earlier, { changed, settled, takenBack }) {
  const entries = new Map();
  // In order, so that two quick messages cannot overtake each other.
  let queue = Promise.resolve();

  function add(message) {
    const bubble = byId("outgoing").content.firstElementChild.cloneNode(true);
    bubble.querySelector(".typed").textContent = [message.text, ...message.names.map((name) => `📎 ${name}`)].join("\n").trim();
    // A reload keeps only the names of files.
    bubble.querySelector("[data-resend]").hidden = message.names.length > message.files.length;
    entries.set(bubble, message);
    byId("outbox").append(bubble);
    return bubble;
  }

  function remove(bubble) {
    if (bubble.contains(document.activeElement)) byId("message").focus();
    entries.delete(bubble);
    bubble.remove();
    changed([...entries.values()]);
  }

  function show(bubble, state) {
    bubble.dataset.state = state;
    bubble.hidden = false;
    dropIfArrived(bubble);
  }

  // Only the reply may be late or lost. Nothing is sent again unasked later on, since it may no longer be meant.
  async function dropIfArrived(bubble) {
    const message = entries.get(bubble);
    if (message && !bubble.hidden && (await get(`arrived?key=${message.key}`)).arrived) remove(bubble);
  }

  function deliver(bubble) {
    const message = entries.get(bubble);
    const { text, files, key } = message;
    const slow = setTimeout(show, files.length ? 0 : SLOW_MS, bubble, "sending");
    queue = queue.then(async () => {
      const reply = await (files.length ? upload(text, files, key) : send(`say${here}`, { text }, key));
      clearTimeout(slow);
      if (!reply.status) return show(bubble, "unconfirmed");
      // Any text names a file that was not read, which must not be missed.
      settled(message, files.length ? { ...reply, stays: true, ...(reply.status === 413 && { text: limitsText }) } : reply);
      remove(bubble);
    });
  }

  on("click", "[data-resend]", (button) => {
    const bubble = button.closest(".outgoing");
    show(bubble, "sending");
    byId("thread").focus();
    deliver(bubble);
  });

  on("click", "[data-take-back]", (button) => {
    const bubble = button.closest(".outgoing");
    takenBack(entries.get(bubble));
    remove(bubble);
  });

  for (const message of earlier) show(add({ ...message, files: [] }), "unconfirmed");

  return {
    hasFiles: () => [...entries.values()].some(({ files }) => files.length),

    post(message) {
      const bubble = add({ ...message, names: message.files.map((file) => file.name) });
      changed([...entries.values()]);
      deliver(bubble);
    },

    dropArrived: () => [...entries.keys()].forEach(dropIfArrived),
  };
}
