// The messages.

import { get, here } from "./api.js";
import { tell } from "./dialogs.js";
import { byId, parse } from "./dom.js";
import { placeRequests } from "./requests.js";

const thread = byId("thread");
const messages = byId("messages");
const earlier = byId("earlier");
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

export function followNewest() {
  following = true;
}

const resizes = new ResizeObserver(() => {
  if (following && thread.querySelector(".message, .request, .outgoing")) thread.scrollTo(0, thread.scrollHeight);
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
