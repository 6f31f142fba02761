"""Platforms to simulate: each adapter's real budgets, held against the limits that its platform publishes."""

from taskcard.delivery.transport import Budget
from taskcard_discord.transport import DiscordTransport
from taskcard_slack.transport import SlackTransport
from taskcard_telegram.transport import TelegramTransport
from tests.core.delivery.chats import Chats


def discord():
    def limits(kind, conversation):
        return [((conversation, kind.removeprefix("un")), 5, 5), ("bot", 50, 1)]

    return Chats(DiscordTransport(None).budgets, limits, knows_nonces=True), ["1", "2", "3"]


def slack():
    a_minute = {"edit": 50, "delete": 50, "pin": 20, "unpin": 20}

    def limits(kind, conversation):
        if kind == "post":
            return [(conversation.split("/")[1], 1, 1)]
        return [(kind, a_minute[kind], 60)] if kind in a_minute else []

    return Chats(SlackTransport(None).budgets, limits), ["T/C1/1.1", "T/C1/2.2", "T/C2"]


def telegram():
    def limits(kind, conversation):
        chat = conversation.split("/")[0]
        in_group = [((chat, "minute"), 20, 60)] if chat.startswith("-") else []
        return [(chat, 1, 1), ("bot", 30, 1), *in_group] if kind in ("post", "edit") else []

    return Chats(TelegramTransport(None).budgets, limits), ["5", "-7/2", "-7/3"]


def cramped(rng):
    """Limits so low that every run meets them, and budgets with no margin at all."""
    narrow, wide = (rng.randint(1, 3), rng.uniform(0.5, 4)), (rng.randint(1, 8), rng.uniform(0.5, 5))

    def budgets(call, conversation):
        return Budget(f"chat:{conversation}", *narrow), Budget("bot", *wide)

    def limits(kind, conversation):
        return [(conversation, *narrow), ("bot", *wide)]

    return Chats(budgets, limits, knows_nonces=rng.random() < 0.5), ["a", "b", "c"]
