// The messages, and the box in which they are written.

import { obey } from "./actions.js";
import { get, here, post, upload } from "./api.js";
import { tell } from "./dialogs.js";
import { byId, likeChatBox, on, parse, setText } from "./dom.js";
import { attached, limitsText, setAttached } from "./files.js";
import { placeRequests } from "./requests.js";

const thread = byId("thread");
const messages = byId("messages");
const earlier = byId("earlier");
const box = byId("message");
const said = () => [...messages.querySelectorAll(".message")];
const idOf = (message) => Number(message.dataset.id);

// The newest text stays in view, unless the person has scrolled up to read.
let following = true;
let lastTop = 0;
thread.addEventListener("scroll", () => {
  const atEnd = thread.scrollHeight - thread.scrollTop - thread.clientHeight < 40;
  following = atEnd || (following && thread.scrollTop >= lastTop);
  lastTop = thread.scrollTop;
});
const resizes = new ResizeObserver(() => {
  if (following && thread.querySelector(".message, .request")) thread.scrollTo(0, thread.scrollHeight);
});
resizes.observe(thread);
resizes.observe(thread.firstElementChild);

// `ids` are those of the latest messages. Earlier ones stay, as long as no gap lies between.
export function showMessages({ ids, html, earlier: hasEarlier }) {
  const joins = hasEarlier && said().some((message) => ids.includes(idOf(message)));
  for (const message of said()) {
    if (!ids.includes(idOf(message)) && !(joins && idOf(message) < ids[0])) message.remove();
  }
  insert(html);
  if (said().length === ids.length) earlier.hidden = !hasEarlier;
}

function insert(html) {
  for (const message of [...parse(html).children]) {
    const next = said().find((other) => idOf(other) >= idOf(message));
    if (!next || idOf(next) !== idOf(message)) messages.insertBefore(message, next ?? null);
  }
  placeRequests();
}

earlier.addEventListener("click", async () => {
  const first = said()[0];
  const reply = await get(`messages${here}&before=${idOf(first)}`);
  if (reply.refused) return tell(reply);
  const { top } = first.getBoundingClientRect();
  insert(reply.html);
  earlier.hidden = !reply.earlier;
  if (earlier.hidden) thread.focus();
  thread.scrollTop += first.getBoundingClientRect().top - top;
});

// In order, so that two quick messages cannot overtake each other.
let queue = Promise.resolve();

async function sendFiles(text, files) {
  byId("uploading").hidden = false;
  const reply = await upload(text, files);
  byId("uploading").hidden = true;
  // Any text names a file that was not read, which must not be missed.
  return { ...reply, stays: true, ...(reply.status === 413 && { text: limitsText }) };
}

function say(text, files = []) {
  following = true;
  queue = queue.then(() => (files.length ? sendFiles(text, files) : post(`say${here}`, { text })));
  return queue.then((reply) => {
    obey(reply);
    return reply;
  });
}

// What is typed outlives a reload, and a look at another conversation.
const unsent = `unsent ${document.body.dataset.name} ${here}`;
likeChatBox(box);
box.addEventListener("input", () => sessionStorage.setItem(unsent, box.value));
setText(box, box.value || (sessionStorage.getItem(unsent) ?? ""));
if (matchMedia("(pointer: fine)").matches) box.focus();

box.form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [text, files] = [box.value, attached()];
  if (!text.trim() && !files.length) return;
  setText(box, "");
  setAttached([]);
  if (!(await say(text, files)).refused) return;
  setText(box, [text, box.value].filter(Boolean).join("\n"));
  setAttached([...files, ...attached()]);
});

addEventListener("beforeunload", (event) => byId("uploading").hidden || event.preventDefault());

on("click", "[data-say]", (button, event) => {
  if (event.detail > 1) return;
  if (matchMedia("(pointer: fine)").matches) box.focus();
  say(button.dataset.say);
});
