"""One seed: storms of work and faults through the real delivery code, each followed by calm and a verdict."""

import asyncio
import random
from contextlib import suppress

from taskcard.errors import StoreUnavailable
from taskcard.tasks.model import Driver
from taskcard.tasks.turn_state import OUTSIDE_LEASE_SECONDS
from tests.core.delivery.storms import USERS, Storms, begin, list_id_of
from tests.core.lists import task

# Storms are short, because a later change would mend a card that an earlier fault had left untrue.
STORMS, ACTS = 5, 9
CALM_SECONDS = 900
# Enough for every poll and retry, and far too few for a loop that spins.
TRANSACTIONS_A_CALL, TRANSACTIONS_A_SECOND = 20, 3


async def simulate(database, seed):
    await begin(database, seed)
    simulation = Simulation(database, random.Random(seed))
    async with simulation.world:
        for _ in range(STORMS):
            await simulation.storm()
            await simulation.calm()
            await simulation.judge()
    return simulation.chats


class Simulation(Storms):
    def __init__(self, database, rng):
        super().__init__(database, rng)
        for _ in range(rng.randint(1, 3)):
            self.start()
        self.background = []
        self.unnoticed = set()  # conversations where something happened that only the next change can bring to light
        self.reopened, self.forgotten = set(), set()  # and those whose reopening a process may have taken to its grave
        self.sends_cut_off = 0

    def start(self):
        self.servers.append(self.world.start(hosting=True))

    async def storm(self):
        self.fault_rate = self.rng.choice([0, 0.1, 0.25, 0.5])
        weights = {self.add: 8, self.update: 8, self.finish: 3, self.click: 5, self.turn: 3, self.answer: 1}
        weights |= {self.repost: 1, self.delete_card: 2, self.shut_or_open: 2, self.move: 0.3, self.remove_user: 0.5}
        weights |= {self.restart: 3, self.cut_off: 1.5}
        for act in self.rng.choices(list(weights), list(weights.values()), k=ACTS):
            server = self.rng.choice(self.world.processes)
            with suppress(StoreUnavailable):
                await act(server, self.rng.choice(self.conversations), self.rng.choice(USERS))
            await asyncio.sleep(self.rng.uniform(0, self.rng.choice([0.02, 0.5, 2, 6])))

    async def add(self, server, conversation, user):
        await server.tasks(conversation, user).call("TaskCreate", {"tasks": [task(f"Step {self.rng.random()}")]})

    async def update(self, server, conversation, user):
        if card := await self.world.tasks(conversation, user).card():
            change = self.rng.choice(
                [{"status": "completed"}, {"status": "pending"}, {"owner": self.rng.choice(USERS)}]
            )
            tasks = self.rng.choice([server, self.world]).tasks(conversation, user)
            await tasks.call("TaskUpdate", {"taskId": self.rng.choice(card.rows).id, **change})

    async def finish(self, server, conversation, user):
        if card := await self.world.tasks(conversation, user).card():
            for row in card.rows:
                await server.tasks(conversation, user).call("TaskUpdate", {"taskId": row.id, "status": "completed"})

    async def click(self, server, conversation, user):
        if cards := [card for card in self.chats.messages(conversation) if card.buttons]:
            card = self.rng.choice(cards)
            answer = await server.press(card, self.rng.choice(list(card.buttons)), user)
            assert "went wrong" not in getattr(answer, "text", "")

    async def turn(self, server, conversation, user):
        """One that is never ended runs out, which changes the card with no change to the list."""
        session = server.session(self.rng.choice([Driver.HOSTED, Driver.HOSTED, Driver.EMBEDDED]), conversation, user)
        await (session.begin_turn() if self.rng.random() < 0.6 else session.end_turn())

    async def answer(self, server, conversation, user):
        async def work_and_answer():
            async with server.delivery.working(scope):
                await asyncio.sleep(1)
            with suppress(StoreUnavailable):
                await self.world.answer(conversation, "A long\n\nanswer.", user=user)

        scope = self.world.scope(conversation, user)
        self.background.append(asyncio.create_task(work_and_answer()))

    async def repost(self, server, conversation, user):
        await server.command(conversation, "card", user)

    async def delete_card(self, server, conversation, user):
        if cards := self.chats.messages(conversation):
            self.chats.remove(self.rng.choice(cards))
            self.unnoticed.add(conversation)

    async def shut_or_open(self, server, conversation, user):
        self.chats.shut ^= {conversation}
        if conversation not in self.chats.shut:
            server.delivery.heard_from(conversation)
            self.reopened.add(conversation)

    async def move(self, server, conversation, user):
        if self.chats.moved or conversation in self.chats.shut:
            return
        new = self.chats.moved[conversation] = conversation + "0"
        self.conversations[self.conversations.index(conversation)] = new
        self.unnoticed.add(conversation)
        if self.rng.random() < 0.5:
            await server.delivery.moved(conversation, new)

    async def remove_user(self, server, conversation, user):
        await self.world.service.remove_user(self.chats.platform, user)

    async def restart(self, server, conversation, user):
        self.forgotten |= self.reopened
        self.note_sends_under_way()
        await (server.kill() if self.rng.random() < 0.6 else server.stop())
        self.start()

    async def cut_off(self, server, conversation, user):
        """From the database alone, so that its leases may pass on while its calls are still under way."""
        server.link.is_cut = True
        asyncio.get_running_loop().call_later(self.rng.uniform(0, 40), setattr, server.link, "is_cut", False)

    def note_sends_under_way(self):
        """Their answers die with the process, and so do those that it could not store yet."""
        since = asyncio.get_running_loop().time() - 45
        self.sends_cut_off += sum(r.at + r.fate.travel + r.fate.answer > since for r in self.chats.calls("post"))

    async def calm(self):
        self.fault_rate = 0
        shut, self.chats.shut = self.chats.shut, set()
        for conversation in sorted(shut | self.forgotten):
            self.world.processes[0].delivery.heard_from(conversation)
        await asyncio.gather(*self.background)
        await self.settle()
        for old, new in self.chats.moved.items():
            await self.world.lists.move_conversation(self.chats.platform, old, new)
        # Someone who wrote under the new key before the move was known has a list under each.
        for conversation in sorted(self.unnoticed | (self.chats.moved.keys() if self.unnoticed else set())):
            for user in USERS:
                if await self.world.tasks(conversation, user).card():
                    await self.add(self.world, conversation, user)
        self.unnoticed, self.reopened, self.forgotten = set(), set(), set()
        await self.settle()

    async def settle(self):
        """Until the queue is empty, no call is under way, and every process has told the database what it knows."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + CALM_SECONDS
        lease_end = loop.time() + OUTSIDE_LEASE_SECONDS
        while (owed := await self.world.rows()) or not await self.all_flushed():
            # An outside agent's turn that was never ended has its card looked at again when the lease runs out.
            if loop.time() < lease_end and owed and all(self.awaits_lease(row) for row in owed):
                await asyncio.sleep(min(row.due_at for row in owed) - loop.now())
                deadline = loop.time() + CALM_SECONDS
            assert loop.time() < deadline, f"Still owed: {owed}"
            await asyncio.sleep(5)

    def awaits_lease(self, row):
        wait = row.due_at - asyncio.get_running_loop().now()
        return (row.kind, row.asked_at, row.holder) == ("card", None, None) and 60 < wait <= OUTSIDE_LEASE_SECONDS

    async def judge(self):
        truth = await self.true_cards()
        strays = self.check_cards(truth)
        lost = sum(request.fate.lands for request in self.chats.calls("post"))
        assert len(strays) <= (0 if self.chats.knows_nonces else lost + self.sends_cut_off), strays

        # A stray copy goes when it is pressed, unless its list is gone and nobody can tell what it is.
        pressable = [stray for stray in strays if list_id_of(stray) in truth]
        for stray in pressable:
            await self.world.processes[0].press(stray, "Manage")
        await self.settle()
        assert set(self.check_cards(truth)) == set(strays) - set(pressable)

        assert self.chats.violations == []
        seconds = (asyncio.get_running_loop().time() - self.began) * len(self.world.processes)
        allowed = TRANSACTIONS_A_CALL * len(self.chats.requests) + TRANSACTIONS_A_SECOND * seconds + 10 * STORMS * ACTS
        assert sum(server.link.transactions for server in self.servers) <= allowed
