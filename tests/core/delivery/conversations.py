"""One seed: people write, type commands and click while servers die, and then everything must have happened once."""

import asyncio
import itertools
import json
import math
import random
from collections import defaultdict
from dataclasses import dataclass, field

from taskcard.delivery import errors
from taskcard.interactions.context import ChatReply, Sender
from taskcard.store import chats as stored_chats
from taskcard.store.replies import MOST_PARTS
from taskcard.tasks.identity import Address
from taskcard.tasks.requests import LIFETIME_SECONDS
from taskcard.views.actions import Action, Origin, Verb
from tests.core.delivery.agent import ScriptedAgent
from tests.core.delivery.approvals import Intervention, now
from tests.core.delivery.servers import SERVER, Server, track_tasks
from tests.core.delivery.storms import USERS, Storms, begin

STORMS, ACTS = 2, 14
# An outage backs an answer off for up to an hour.
CALM_SECONDS = 4000
# From the answer to a call until its outcome is stored.
STORING_SECONDS = 1.5


async def simulate(database, seed):
    await begin(database, seed)
    loop = asyncio.get_running_loop()
    loop.set_task_factory(track_tasks)
    simulation = Conversations(database, random.Random(seed))
    try:
        for _ in range(STORMS):
            await simulation.storm()
            await simulation.calm()
            await simulation.judge()
    finally:
        await simulation.end()
        loop.set_task_factory(None)
    return simulation.chats


@dataclass
class Person:
    """One user in one conversation, and what must be true if all that they did took effect once, in order."""

    sender: Sender
    messages: list = field(default_factory=list)
    tasks: dict = field(default_factory=dict)  # subject: whether it is done
    commands: list = field(default_factory=list)  # the ids of their events
    has_stopped: bool = False  # since the last calm
    last_event: asyncio.Task | None = None

    @property
    def who(self):
        return self.sender.user, self.sender.conversation


def is_mention(message):
    """Unlike replies, these have no order among each other."""
    return message.method == "notify" and bool(message.content.mentions or message.text.startswith("May I run"))


class Conversations(Storms):
    def __init__(self, database, rng):
        super().__init__(database, rng)
        self.agent, self.event_ids, self.deliveries = ScriptedAgent(rng), itertools.count(1), []
        everyone = [Person(Sender(user, user.title(), each)) for each in self.conversations for user in USERS]
        self.people = rng.sample(everyone, min(len(everyone), rng.randint(1, 3)))
        self.approvals, self.reopened = self.agent.approvals, set()
        self.files_are_refused, self.is_over, self.told = rng.random() < 0.3, False, defaultdict(int)
        if self.files_are_refused:
            self.chats.refuse("file", errors.NotAllowed())
        self.chats.sender = SERVER.get
        for _ in range(rng.randint(1, 3)):
            self.start()

    def start(self):
        if not self.is_over:
            self.servers.append(Server(self.world, self.agent, self.rng.choice([1, 2, 8]), self.replace))
            self.world.processes.append(self.servers[-1])

    def replace(self, server):
        self.world.processes.remove(server)
        self.deliveries.append(self.in_background(self._start_later()))

    async def _start_later(self):
        await asyncio.sleep(self.rng.uniform(0, 3))
        self.start()

    def in_background(self, coroutine):
        """As nobody's task, though a dying server may be the caller."""
        token = SERVER.set(None)
        task = asyncio.create_task(coroutine)
        SERVER.reset(token)
        return task

    async def end(self):
        self.is_over = True
        for server in self.servers:
            await server.bury()
        for task in self.deliveries:
            task.cancel()
        await asyncio.gather(*self.deliveries, return_exceptions=True)

    # The platform

    def emit(self, person, handle):
        """A person's events come in order. Each comes again until it is acknowledged, and some even after that."""
        event_id, earlier = str(next(self.event_ids)), person.last_event

        async def deliver():
            if earlier:
                await earlier
            while not await self.offer(handle, event_id):
                await asyncio.sleep(self.rng.uniform(1, 8))

        async def repeat(after):
            await asyncio.wait([after]) if after else None
            await asyncio.sleep(self.rng.uniform(0, self.rng.choice([0.005, 10])))
            await self.offer(handle, event_id)

        person.last_event = self.in_background(deliver())
        self.deliveries.append(person.last_event)
        if self.rng.random() < 0.3:
            self.deliveries.append(self.in_background(repeat(earlier)))
        return event_id

    def intervene(self, person, message=None):
        """The person's latest event overtakes whatever the agent has decided."""
        self.approvals.interventions[person.who].append(deed := Intervention(message))
        person.last_event.add_done_callback(lambda _: setattr(deed, "stored_by", now()))

    async def offer(self, handle, event_id):
        if not self.world.processes:
            return False
        server = self.rng.choice(self.world.processes)
        if self.fault_rate and self.rng.random() < 0.1:
            server.steps_left = self.rng.randint(1, 6)
        handling = server.spawn(handle(server.dispatcher, event_id))
        await asyncio.wait([handling])
        if handling.cancelled():
            return False
        text = getattr(handling.result(), "text", "")
        assert "went wrong" not in text
        return "not available" not in text

    # What people do, and what befalls the servers

    async def storm(self):
        self.fault_rate, self.agent.is_calm = self.rng.choice([0.01, 0.1, 0.25]), False
        weights = {self.write: 10, self.add: 3, self.reopen: 2, self.click: 5, self.stop: 1, self.shut_or_open: 0.7}
        weights |= {self.doom: 4, self.shut_down: 1, self.cut_off: 1, self.set_clock_back: 0.2}
        weights |= {self.answer: 10, self.answer_as_stranger: 2, self.hold: 2}
        for act in self.rng.choices(list(weights), list(weights.values()), k=ACTS):
            if self.world.processes:
                await act(self.rng.choice(self.people), self.rng.choice(self.world.processes))
            await asyncio.sleep(self.rng.uniform(0, self.rng.choice([0.02, 0.5, 2, 4])))

    async def write(self, person, server=None):
        sender, text = person.sender, f"message-{sum(len(each.messages) for each in self.people)}"
        person.messages.append(text)

        def handle(dispatcher, event_id):
            reply = ChatReply(sender.conversation, event_id)
            return dispatcher.message(sender, text, event_id=event_id, message_id=text, reply=reply)

        self.emit(person, handle)
        self.intervene(person, text)

    def command(self, person, text):
        def handle(dispatcher, event_id):
            reply = ChatReply(person.sender.conversation, event_id)
            return dispatcher.command(person.sender, text, private=False, event_id=event_id, reply=reply)

        person.commands.append(self.emit(person, handle))

    async def add(self, person, server):
        subject = f"Mine {len(person.tasks)}"
        person.tasks[subject] = False
        self.command(person, f"add {subject}")

    async def reopen(self, person, server):
        """After which a repeat of the click on Done would show."""
        if done := [(number, s) for number, s in (await self.own_tasks(person)).items() if person.tasks[s]]:
            number, subject = self.rng.choice(done)
            person.tasks[subject] = False
            self.command(person, f"reopen {number}")

    async def stop(self, person, server):
        person.has_stopped = True
        self.command(person, "stop")
        self.intervene(person)

    async def hold(self, person, server):
        if open_tasks := [number for number, s in (await self.own_tasks(person)).items() if not person.tasks[s]]:
            self.command(person, f"hold {open_tasks[0]}")
            self.intervene(person)
            self.command(person, f"release {open_tasks[0]}")

    def asked(self, person):
        """The calls whose messages look open to this person."""
        calls = (call for call in self.approvals.calls.values() if call.who == person.who)
        return [call for call in calls if any(each.buttons for each in self.approvals.messages(self.chats, call))]

    async def answer(self, person, server=None):
        for call in self.asked(person):
            call.answers.append(label := self.rng.choice(["Approve", "Approve", "Approve", "Deny"]))
            await self.press_on(call, label, person, person)

    async def answer_as_stranger(self, person, server=None):
        for call in self.asked(person):
            await self.press_on(call, "Approve", person, Person(Sender("eve", "Eve", person.sender.conversation)))

    async def press_on(self, call, label, owner, presser):
        """As on the private screen that Review opens."""
        data = Action(Verb[label.upper()], (await self.list_of(owner)).id, place=Origin.LIST, key=call.request_id).data
        self.emit(presser, lambda dispatcher, event_id: dispatcher.press(presser.sender, data, event_id=event_id))

    async def click(self, person, server):
        task_list = await self.list_of(person)
        # The first task stays open, so that the list is never finished and cleared.
        tasks = {f"Done {number}": s for number, s in (await self.own_tasks(person)).items() if s != "Mine 0"}
        choices = [
            (card, label, card.buttons)
            for card in self.chats.messages(person.sender.conversation)
            for label, data in card.buttons.items()
            if task_list and task_list.id in data and label in ("Stop", "Continue", *tasks)
        ]
        if not choices:
            await self.add(person, server)
            return
        card, label, buttons = self.rng.choice(choices)
        person.has_stopped |= label == "Stop"
        if label in tasks:
            person.tasks[tasks[label]] = True

        def handle(dispatcher, event_id):
            origin = {"message_id": card.id, "carried": list(buttons.values())}
            return dispatcher.press(person.sender, buttons[label], event_id=event_id, **origin)

        self.emit(person, handle)

    async def shut_or_open(self, person, server):
        self.chats.shut ^= {person.sender.conversation}
        self.reopened.add(person.sender.conversation)

    async def doom(self, person, server):
        server.steps_left = self.rng.randint(1, self.rng.choice([10, 60]))

    async def shut_down(self, person, server):
        if not server.link.is_cut:
            self.deliveries.append(server.spawn(server.shut_down(self.rng.choice([0, 10]))))

    async def cut_off(self, person, server):
        if not server.link.is_cut:
            server.cut_off(self.rng.uniform(0, 45))

    async def set_clock_back(self, person, server):
        asyncio.get_running_loop().set_back += 3600

    async def calm(self):
        self.fault_rate, self.chats.shut = 0, set()
        for server in self.servers:
            server.steps_left = math.inf
        await self.settle()
        for conversation in sorted(self.reopened):
            self.world.processes[0].delivery.heard_from(conversation)
        self.reopened = set()
        await self.settle()
        self.agent.is_calm = True
        await self.close_requests()
        for person in self.people:
            history = await self.history_of(person)
            if person.messages and not (person.messages[-1] in history and history[-1] in self.agent.answers):
                self.check_told_why(person)
                await self.write(person)
            person.has_stopped = False
        await self.settle()

    async def close_requests(self):
        """Whatever still waits was asked in the chat. It gets an answer, or a day passes."""
        for person in self.people:
            task_list = await self.list_of(person)
            waiting = {request.tool for request in task_list.requests} if task_list else set()
            assert waiting <= {call.tool for call in self.asked(person)}
            await self.answer_as_stranger(person)
            if self.rng.random() < 0.7:
                await self.answer(person)
        await self.settle()
        if any(task_list and task_list.turn.waiting for task_list in [await self.list_of(p) for p in self.people]):
            asyncio.get_running_loop().set_back -= LIFETIME_SECONDS
            self.chats.reset_limits()
            await asyncio.sleep(3)
            await self.settle()

    async def settle(self):
        """Until every event is acknowledged, no turn runs or waits, and all that can be sent is out."""
        loop = asyncio.get_running_loop()
        deadline, pause = loop.time() + CALM_SECONDS, 0.5
        while not await self.is_quiet():
            assert loop.time() < deadline, f"Never quiet. Still owed: {await self.world.rows()}"
            await asyncio.sleep(pause := min(pause * 1.3, 30))

    async def is_quiet(self):
        if not all(task.done() for task in self.deliveries) or any(s.link.is_cut for s in self.world.processes):
            return False
        for task in self.deliveries:
            task.cancelled() or task.result()
        for person in self.people:
            task_list = await self.list_of(person)
            if task_list and (task_list.turn.queued_at is not None or task_list.turn.lease_until is not None):
                return False
        return await self.all_flushed()

    # The verdict

    def check_told_why(self, person):
        """A message may be left without an answer only if its writer stopped the turn, or was told."""
        names = {None, *person.messages}
        notices = self.chats.messages(person.sender.conversation, "notify")
        told = sum(each.reply_to in names and "write to me" in each.text.lower() for each in notices)
        assert person.has_stopped or told > self.told[person.sender], f"{person.messages[-1]} was met with silence"
        self.told[person.sender] = told

    async def judge(self):
        stored = set()
        for person in self.people:
            history, arrived = await self.history_of(person), self.arrived(person.sender.conversation)
            assert [entry for entry in history if entry not in self.agent.answers] == person.messages

            task_list = await self.list_of(person)
            own = [task for task in task_list.tasks.values() if task.subject.startswith("Mine")] if task_list else []
            assert [(task.subject, task.status == "completed") for task in own] == list(person.tasks.items())
            receipts = [reply_to for method, _, reply_to in arrived if reply_to in person.commands]
            assert receipts == person.commands

            answers = [self.agent.answers[entry] for entry in history if entry in self.agent.answers]
            self.check_answers(answers, [text for _, text, _ in arrived])
            stored |= {answer.name for answer in answers}

        texts = [message.text for each in self.conversations for message in self.chats.said(each)]
        for answer in self.agent.answers.values():
            if answer.name not in stored:
                assert answer.parts[0] not in texts, f"{answer.name} was sent, and the agent does not remember it"
                assert answer.server.was_troubled(answer.at - 1, answer.at + 1), f"{answer.name} was lost"
        self.check_copies()
        await self.approvals.judge(self.world)
        self.check_cards(await self.true_cards())
        assert self.chats.violations == [] == await self.world.rows()

    def arrived(self, conversation):
        """A copy stands next to its original, and counts as one with it."""
        replies = (message for message in self.chats.said(conversation) if not is_mention(message))
        said = ((message.method, message.text, message.reply_to) for message in replies)
        return [key for key, _ in itertools.groupby(said)]

    def check_answers(self, answers, texts):
        """Each is there once, whole and with nothing in between, and they are in order."""
        starts = []
        for answer in answers:
            is_file = len(answer.parts) > MOST_PARTS and not self.files_are_refused
            wanted = [answer.parts[0], answer.markdown] if is_file else answer.parts
            assert [text for text in texts if text.startswith(answer.name + " ")] == wanted
            starts.append(texts.index(wanted[0]))
            assert texts[starts[-1] : starts[-1] + len(wanted)] == wanted
        assert starts == sorted(starts)

    def check_copies(self):
        """A message is sent again only if the outcome of the send before was lost, and then with the same nonce."""
        sends = defaultdict(list)
        for request in self.chats.requests:
            message = request.made
            if message and (message.method in ("reply", "file") or (message.reply_to or "").isdigit()):
                sends[message.text, message.reply_to].append(request)
        for key, requests in sends.items():
            assert len(requests) == 1 or not self.chats.knows_nonces, f"{key} came twice"
            for request in requests[:-1]:
                stored_at = request.at + request.fate.travel + request.fate.answer + STORING_SECONDS
                assert request.fate.lands or request.sender.was_troubled(request.at, stored_at), f"{key} came twice"

    async def list_of(self, person):
        return await self.world.lists.read(Address(self.world.scope(person.sender.conversation, person.sender.user)))

    async def own_tasks(self, person):
        task_list = await self.list_of(person)
        tasks = task_list.tasks.values() if task_list else ()
        return {task.id: task.subject for task in tasks if task.subject in person.tasks}

    async def history_of(self, person):
        task_list = await self.list_of(person)
        history = task_list and await self.world.database.read(lambda c: stored_chats.history(c, task_list.id))
        return json.loads(history or "[]")
