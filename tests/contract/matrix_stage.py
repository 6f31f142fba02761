"""The real Matrix connection on a real Synapse. The conversations are a room and a thread in it.

People press by reacting, and answer a form by replying to it. Each gets a direct chat without encryption before they
first act. A button's data never leaves the bot, so it is read from the store, and forged there.
"""

import asyncio
import json
import re
import secrets
import time
from collections import defaultdict
from contextlib import closing
from typing import NamedTuple

import httpx2

from taskcard.delivery.transport import Budget, Call
from taskcard.store import labels
from taskcard.views.components import Screen
from taskcard_matrix.connection import MatrixConnection
from taskcard_matrix.spec import EVENTS_PER_MINUTE
from tests.contract.stage import Member, Seen, Stage
from tests.fakes.matrix.html import Drawing, problems_of
from tests.fakes.matrix.timeline import shown

PINS = "m.room.pinned_events"
NUMBERED = re.compile("(\\d\ufe0f\u20e3) (.*)")
PATIENCE_SECONDS = 60


class Handle(NamedTuple):
    room: str
    conversation: str
    reactions: dict[str, str]  # by label


class Venue:
    """Accounts, rooms and the bot's device, which one test leaves to the next: making them costs more than a test."""

    def __init__(self, synapse, keys_folder):
        self.synapse, self.keys_folder = synapse, keys_folder
        self.room, self.people, self.direct = None, {}, {}  # people by name, and direct chats by user id
        self.readers, self.positions = {}, {}  # by room

    async def open(self):
        if self.room:
            return
        self.owner, self.bot = await self.synapse.account("Owner"), await self.synapse.account("Taskbot")
        room = await self.owner.create_room("Team", preset="public_chat", moderators=[self.bot])
        await self.bot.join(room)
        self.thread = await self.owner.say(room, "A thread")
        self.room, self.readers[room] = room, self.owner

    async def person(self, name):
        if name not in self.people:
            account = await self.synapse.account(name)
            await account.join(self.room)
            self.people[name] = account
        return self.people[name]


class MatrixStage(Stage):
    platform = "matrix"
    command_name = "!tasks"
    has_press_receipts = False
    lines_for_two_messages = 1_200
    # The bot's own reactions would be most of the suite's requests.
    budgets = {Call.REACT: (Budget("held back", 1, 1e9),)}

    def __init__(self, service, *, venue, **options):
        super().__init__(service, **options)
        self.venue, self.synapse, self.keys_folder = venue, venue.synapse, venue.keys_folder
        self._direct, self._readers, self._positions = venue.direct, venue.readers, venue.positions
        self.accounts, self._reactions, self._moderators, self._events = {}, {}, [], defaultdict(list)
        self._removed = set()

    async def start_platform(self):
        venue, self._log_start = self.venue, self.synapse.log_position()
        await venue.open()
        self.owner, self.bot, self.room = venue.owner, venue.bot, venue.room
        self.ann, self.bob = await self.new_member("Ann"), await self.new_member("Bob")
        self.conversation, self.other_conversation = self.room, f"{self.room}/{venue.thread}"
        self._http = httpx2.Client(base_url=self.synapse.url, trust_env=False, verify=False, timeout=PATIENCE_SECONDS)

    async def new_member(self, name):
        account = await self.venue.person(name)
        self.accounts[account.user_id] = account
        return Member(account.user_id, name)

    async def make_moderator(self, member):
        self._moderators.append(member.id)
        await self.owner.set_power(self.room, member.id, level=50)

    async def remove(self, member):
        self._removed.add(member)
        await self.owner.kick(self.room, member.id)
        await self.handled(self.room)

    async def let_back(self, member):
        self._removed.remove(member)
        await self.accounts[member.id].join(self.room)

    async def stop_platform(self):
        for member in list(self._removed):  # the room serves the next test too
            await self.let_back(member)
        if self._moderators:
            await self.owner.set_power(self.room, *self._moderators, level=0)
        with closing(self._http):
            for room in self._readers:
                self._catch_up(room)

    async def start_bot(self):
        self.connection = MatrixConnection(self.synapse.url, self.bot.access_token, self.keys_folder, EVENTS_PER_MINUTE)
        self.wire(self.connection.transport, self.connection.panel_limits)
        await self.connection.open(self.intake)
        self.listening = asyncio.create_task(self.connection.listen())
        await self._until(lambda: self.connection.is_listening and self._stored_position())

    async def stop_bot(self):
        self.listening.cancel()
        await asyncio.wait([self.listening])
        await self.intake.drain()
        await self.connection.close()

    def violations(self):
        requests = self.synapse.requests(self.bot, self._log_start)
        refused = [each for each in requests if each.status >= 400 and not _is_expected(each)]
        sent = [event for events in self._events.values() for event in self._own(events, "m.room.message")]
        return refused + [problem for event in sent if event["content"] for problem in problems_of(event["content"])]

    async def direct_conversation(self, member):
        if member.id not in self._direct:
            room = self._direct[member.id] = await self.bot.create_room(invite=[member.id], direct=True)
            self._readers[room] = self.accounts[member.id]
            await self.accounts[member.id].join(room)
            await self.handled(room)
        return self._direct[member.id]

    def messages(self, conversation=None):
        room, thread = self.place(conversation)
        return [self._seen(room, each, public=True) for each in self._said(room) if each.thread == thread]

    def ever_public(self):
        return json.dumps(self._own(self._catch_up(self.room)), ensure_ascii=False)

    def pings(self):
        mentions = [event["content"].get("m.mentions", {}) for event in self._own(self._catch_up(self.room))]
        return [ping for each in mentions for ping in each.get("user_ids", []) + ["@room"] * bool(each.get("room"))]

    async def settle(self):
        await super().settle()
        self._catch_up(self.room)  # before a redaction can take away what was once shown

    async def delete(self, message):
        await self.owner.redact(message.native.room, message.id)
        await self.handled(message.native.room)

    async def say(self, member, text, conversation=None):
        room, thread = self.place(conversation)
        text, mentions = (f"{self.bot.name}: {text}", [self.bot]) if room == self.room else (text, [])
        return await self.answer_to(
            member, room, lambda person: person.say(room, text, thread=thread, mentions=mentions)
        )

    async def command(self, member, text, conversation=None):
        room, thread = self.place(conversation)
        return await self.answer_to(member, room, lambda person: person.say(room, f"!tasks {text}", thread=thread))

    async def press(self, member, seen, label=None, *, data=None):
        room, key = seen.native.room, await self._forge(seen, data) if data else seen.native.reactions[label]

        async def react(person):
            if earlier := self._reactions.get((member, seen.id, key)):  # a client takes it back at the first click
                await person.redact(room, earlier)
            self._reactions[member, seen.id, key] = await person.react(room, seen.id, key)

        return await self.answer_to(member, room, react)

    async def submit(self, member, form, text):
        room, prompt = await self.direct_conversation(member), form.id
        if room != form.native.room:  # nobody can reach another's form, so this person gets its twin
            prompt = await self.transport.send_screen(room, Screen("Twin"), self._offer(form.id).form)
        return await self.answer_to(member, room, lambda person: person.say(room, text or "-", reply_to=prompt))

    def place(self, conversation=None):
        room, _, thread = (conversation or self.conversation).partition("/")
        return room, thread or None

    async def handled(self, room):
        """Wait until the bot has stored a position behind the room's last event, and said what it had to say."""
        self._catch_up(room)
        last = _stream_position(self._positions[room])
        await self._until(lambda: self._stored_position() >= last)
        await self.intake.drain(PATIENCE_SECONDS)
        await self.settle()

    async def answer_to(self, member, room, act):
        """What the bot showed in their direct chat for what they did, or else its last reply where they did it."""
        direct = await self.direct_conversation(member)
        before = {each.id for place in {direct, room} for each in self._said(place)}
        await act(self.accounts[member.id])
        await self.handled(room)
        for place in dict.fromkeys([direct, room]):
            new = [each for each in self._said(place) if each.id not in before and (place == direct or each.reply_to)]
            if answers := [seen for each in new if (seen := self._seen(place, each)).kind != "message"]:
                return answers[-1]
        return Seen("nothing")

    async def _forge(self, seen, data):
        key = secrets.token_hex(4)

        def add_label(connection):
            offer = labels.get(connection, self.platform, seen.id)
            offer = offer or labels.Offer(self.platform, seen.id, seen.native.conversation, self.lists.now())
            offer.former.insert(0, labels.Label(key, key, data))
            labels.save(connection, offer, self.lists.now())

        await self.lists.database.write(add_label)
        return key

    async def _until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert not self.listening.done(), self.listening.result()
            assert time.monotonic() < deadline, "The bot did not catch up."
            await asyncio.sleep(0.005)

    def _stored_position(self):
        return _stream_position(self.connection.transport.client.sdk.store.load_sync_token() or "s0")

    def _offer(self, message_id):
        with self.lists.database._transactions.engine.connect() as connection:
            return labels.get(connection, self.platform, message_id)

    def _catch_up(self, room):
        """The room's events during this test. It blocks, as the tests look at messages without awaiting."""
        headers = {"Authorization": f"Bearer {self._readers[room].access_token}"}
        query = {"dir": "f", "limit": 1000} | ({"from": self._positions[room]} if room in self._positions else {})
        page = self._http.get(f"/_matrix/client/v3/rooms/{room}/messages", params=query, headers=headers).json()
        if page["chunk"]:
            self._events[room] += page["chunk"]
            self._positions[room] = page["end"]
        return self._events[room]

    def _own(self, events, type=None):
        return [event for event in events if event["sender"] == self.bot.user_id and type in (None, event["type"])]

    def _said(self, room):
        return [message for message in shown(self._catch_up(room)) if message.sender == self.bot.user_id]

    def _seen(self, room, message, public=False):
        text, reactions = _read(message, self.connection.transport.hint)
        offer, is_notice = self._offer(message.id), message.content["msgtype"] == "m.notice"
        data = {label.text: label.data for label in (*offer.former, *offer.labels)} if offer else {}
        if offer and offer.is_screen and not public:
            kind = "form" if offer.form else "screen"
        else:  # the agent's answers and whatever calls on someone are no notices
            kind = "message" if public or not is_notice or {"Manage", "Spravovat"} & reactions.keys() else "toast"
        pins = [[], *(event["content"].get("pinned", []) for event in self._events[room] if event["type"] == PINS)]
        return Seen(
            kind,
            text,
            {label: data.get(label) for label in reactions},
            private=kind != "message" and room != self.room,
            id=message.id,
            pinned=message.id in pins[-1],
            silent=is_notice,
            native=Handle(room, f"{room}/{message.thread}" if message.thread else room, reactions),
        )


def _is_expected(request):
    """A room without pins has no list of them, and a bot that stops hangs up on what it was reading."""
    is_without_pins = request.status == 404 and request.path.rstrip("?").endswith(PINS)
    return request.method == "GET" and (is_without_pins or request.status == 499)


def _stream_position(token):
    """Synapse's tokens begin with `s12` or `t3-12`, where 12 counts all of the server's events."""
    return int(re.match(r"(?:s|t\d+-)(\d+)", token)[1])


def _read(message, hint):
    """The text without its labels, and the reaction that each label asks for. The plain text must have them too."""
    lines, reactions = [], {}
    for line in Drawing(message.html).lines:
        whole = "".join(text for text, _ in line)
        offered = [text for text, tags in line if tags == {"p", "code"} and f"[{text}]" in message.body]
        for label in offered:
            numbered = NUMBERED.fullmatch(label)
            reactions |= {numbered[2]: numbered[1]} if numbered else {label: label}
        if not offered and whole != hint:
            lines.append(whole)
    return "\n".join(lines).rstrip("\n"), reactions
