"""A chat platform in memory, for a virtual clock. It counts calls against its limits in a way of its own."""

import asyncio
import itertools
import math
from collections import defaultdict
from dataclasses import dataclass, field

from taskcard.delivery import errors
from taskcard.views.card import CardLimits

KINDS = {"post": "post", "notify": "post", "reply": "post", "file": "post"}


@dataclass(eq=False)
class Message:
    id: str
    conversation: str
    method: str  # "post" made a card, "notify" a message, "reply" part of an answer and "file" a file
    content: object
    reply_to: str | None = None
    name: str | None = None
    pinned: bool = False
    deleted: bool = False

    @property
    def buttons(self):
        if self.method == "notify":
            return {each.label: each.data for each in self.content.buttons}
        return {each.label: each.data for each in (*self.content.task_buttons, *self.content.list_buttons)}

    @property
    def text(self):
        if self.method != "post":
            return self.content.text if self.method == "notify" else self.content
        return "\n".join([self.content.heading, *(line.text for line in (*self.content.rows, *self.content.notes))])


@dataclass
class Fate:
    """What becomes of one call. With an `error` it has no effect, unless it `lands`."""

    error: Exception | None = None
    lands: bool = False
    travel: float = 0.01
    answer: float = 0.01


@dataclass(eq=False)
class Request:
    method: str
    conversation: str
    at: float  # when it was sent
    fate: Fate
    sender: object = None
    error: Exception | None = None
    made: Message | None = None


@dataclass
class Fault:
    method: str
    conversation: str | None
    times: float
    fate: Fate


@dataclass
class Chats:
    """It is its own Transport.

    `budgets` is what delivery is told. `limits(kind, conversation)` is what is enforced, as (name, calls, seconds).
    """

    budgets: object = lambda call, conversation: ()
    limits: object = lambda kind, conversation: ()
    usual_fate: object = lambda method: Fate()
    sender: object = lambda: None  # says who is making a call
    knows_nonces: bool = False
    platform: str = "chat"
    room: CardLimits = CardLimits(rows=6, task_buttons=4, fits=lambda view: True)  # noqa: RUF009
    shut: set = field(default_factory=set)
    moved: dict = field(default_factory=dict)

    def __post_init__(self):
        self.requests, self.violations = [], []
        self._messages, self._by_nonce, self._faults = {}, {}, []
        self._ids, self._arrivals = itertools.count(1), defaultdict(list)

    def messages(self, conversation, method="post"):
        found = self._messages.values()
        return [m for m in found if (m.conversation, m.method, m.deleted) == (conversation, method, False)]

    def said(self, conversation):
        """Everything but the cards, in the order in which it arrived."""
        return [m for m in self._messages.values() if m.conversation == conversation and m.method != "post"]

    def calls(self, method=None, conversation=None):
        return [r for r in self.requests if method in (None, r.method) and conversation in (None, r.conversation)]

    def spoil(self, method, error=None, *, times=1, conversation=None, **fate):
        """The fault ends when its `times` is 0."""
        self._faults.append(Fault(method, conversation, times, Fate(error, **fate)))
        return self._faults[-1]

    def refuse(self, method, error, **options):
        return self.spoil(method, error, times=math.inf, **options)

    def lose_answer(self, method, **options):
        return self.spoil(method, errors.Unavailable("connection lost"), lands=True, **options)

    def reset_limits(self):
        """The wall clock has jumped past every window."""
        self._arrivals.clear()

    def remove(self, message):
        message.deleted, message.pinned = True, False

    async def post(self, conversation, card, nonce):
        return await self._send("post", conversation, nonce, card)

    async def send_message(self, conversation, message, nonce):
        return await self._send("notify", conversation, nonce, message, message.reply_to)

    async def send_answer(self, conversation, part, reply_to, nonce):
        await self._send("reply", conversation, nonce, part, reply_to)

    async def send_file(self, conversation, name, text, reply_to, nonce):
        await self._send("file", conversation, nonce, text, reply_to, name)

    async def edit(self, conversation, message_id, card):
        await self._alter("edit", conversation, message_id, content=card)

    async def edit_message(self, conversation, message_id, message):
        await self._alter("edit", conversation, message_id, content=message)

    async def pin(self, conversation, message_id):
        await self._alter("pin", conversation, message_id, pinned=True)

    async def unpin(self, conversation, message_id):
        await self._alter("unpin", conversation, message_id, pinned=False)

    async def delete(self, conversation, message_id):
        await self._alter("delete", conversation, message_id, deleted=True, pinned=False)

    async def typing(self, conversation):
        await self._call("typing", conversation, lambda: None)

    def format_answer(self, markdown):
        """A paragraph is a message."""
        return [part for part in markdown.split("\n\n") if part.strip()]

    def _send(self, method, conversation, nonce, *content):
        def effect():
            if self.knows_nonces and (earlier := self._by_nonce.get((conversation, nonce))):
                if earlier.deleted and int(earlier.id) % 2:  # nobody documents which of the two answers comes
                    raise errors.MessageGone
                return earlier.id
            message = Message(str(next(self._ids)), conversation, method, *content)
            self._messages[message.id] = self._by_nonce[conversation, nonce] = message
            return message.id

        return self._call(method, conversation, effect)

    def _alter(self, method, conversation, message_id, **changes):
        def effect():
            message = self._messages[message_id]
            if message.conversation != conversation:
                self.violations.append(f"{method} of message {message_id}, which is not in {conversation}")
            if message.deleted:
                raise errors.MessageGone
            vars(message).update(changes)

        return self._call(method, conversation, effect)

    async def _call(self, method, conversation, effect):
        """Once sent, it arrives whatever becomes of the caller."""
        loop, result = asyncio.get_running_loop(), []
        fate = self._fate(method, conversation)
        self.requests.append(request := Request(method, conversation, loop.time(), fate, self.sender()))

        def arrive():
            try:
                self._admit(request, loop.time())
                count = len(self._messages)
                result.append(effect())
                request.made = self._messages[result[0]] if len(self._messages) > count else None
            except Exception as error:
                request.error = error
            if fate.lands:
                request.error = fate.error

        loop.call_later(fate.travel, arrive)
        await asyncio.sleep(fate.travel + fate.answer)
        if request.error:
            raise request.error
        return result[0]

    def _fate(self, method, conversation):
        for fault in self._faults:
            if fault.times and fault.method == method and fault.conversation in (None, conversation):
                fault.times -= 1
                return fault.fate
        return self.usual_fate(method)

    def _admit(self, request, now):
        for name, most, seconds in self.limits(KINDS.get(request.method, request.method), request.conversation):
            arrivals = self._arrivals[name]
            arrivals.append(now)
            if len(arrivals) > most and now - arrivals[-most - 1] < seconds:
                self.violations.append(f"over {most} calls in {seconds} s to {name}, at {now:.3f}")
        if request.fate.error and not request.fate.lands:
            raise request.fate.error
        if request.conversation in self.moved:
            raise errors.ChatMoved(self.moved[request.conversation])
        if request.conversation in self.shut:
            raise errors.ChatGone("shut out")
