"""What the simulations share: a random platform with random faults, and the verdict on its cards."""

import asyncio
import random

from sqlalchemy import delete

from taskcard.delivery import errors
from taskcard.i18n import words_for
from taskcard.store.tables import METADATA
from taskcard.tasks.identity import Address
from taskcard.views.actions import read_action
from taskcard.views.card import card_view
from tests.core.delivery import limits
from tests.core.delivery.chats import Fate
from tests.core.delivery.world import World

USERS = ("ann", "bob")


async def begin(database, seed):
    await database.write(lambda c: [c.execute(delete(table)) for table in reversed(METADATA.sorted_tables)])
    await asyncio.get_running_loop().rewind()
    random.seed(seed)  # the product's jitter


class Storms:
    def __init__(self, database, rng):
        self.rng = rng
        real = rng.choice([limits.discord, limits.slack, limits.telegram, None, None])
        self.chats, conversations = real() if real else limits.cramped(rng)
        self.conversations = conversations[: rng.randint(1, 3)]
        self.chats.usual_fate, self.fault_rate = self.fate, 0
        self.world = World(database, self.chats, lambda: rng.uniform(0, 0.01))
        self.servers, self.began = [], asyncio.get_running_loop().time()

    def fate(self, method):
        """A call arrives within three seconds, as delivery assumes. Its answer may take any time."""
        rng = self.rng
        fate = Fate(travel=rng.uniform(0.001, rng.choice([0.05, 0.05, 0.5, 2.9])), answer=rng.uniform(0.001, 0.2))
        if rng.random() < self.fault_rate:
            match rng.choice(["429", "5xx", "lost", "timeout", "slow"]):
                case "429":
                    fate.error = errors.RetryAfter(rng.choice([0, 1, 3, 20]))
                case "5xx":
                    fate.error = errors.Unavailable("502")
                case "lost":
                    fate.error, fate.lands = errors.Unavailable("connection lost"), True
                case "timeout":
                    fate.error, fate.lands, fate.answer = errors.Unavailable("timeout"), rng.random() < 0.5, 15
                case "slow":
                    fate.answer = rng.uniform(3, 40)
        return fate

    async def all_flushed(self):
        now = asyncio.get_running_loop().time()
        if any(request.at + request.fate.travel >= now for request in self.chats.requests):
            return False
        return all([await server.delivery.flush(0.1) for server in self.world.processes])

    async def true_cards(self):
        """By list: its conversation, and its card or None."""
        lists, truth = self.world.lists, {}
        for conversation in [*self.conversations, *self.chats.moved]:
            for user in USERS:
                if task_list := await lists.read(Address(self.world.scope(conversation, user))):
                    view = card_view(task_list, words_for(), lists.now(), self.chats.room, hosting=True)
                    truth[task_list.id] = self.chats.moved.get(conversation, conversation), view
        return truth

    def check_cards(self, truth):
        """Each list with open work has one pinned card, which is true. Returns the cards that are not pinned."""
        cards = [card for conversation in self.conversations for card in self.chats.messages(conversation)]
        pinned = [(list_id_of(card), card.conversation, card.content) for card in cards if card.pinned]
        wanted = [(list_id, conversation, view) for list_id, (conversation, view) in truth.items() if view]
        assert sorted(pinned, key=repr) == sorted(wanted, key=repr)
        return [card for card in cards if not card.pinned]


def list_id_of(card):
    return read_action(card.buttons["Manage"]).list_id if card.buttons else None
