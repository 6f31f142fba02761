"""All that a conversation's page shows, read in one transaction."""

from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import Connection

from taskcard.chat.transcripts import Conversation, Message
from taskcard.errors import ListGone
from taskcard.service import Lists
from taskcard.store import conversations, transcripts
from taskcard.tasks.identity import Address, Scope
from taskcard.tasks.model import Plan

CONVERSATIONS = 200
MESSAGES = 50
SUBAGENTS = 50


@dataclass(frozen=True, slots=True)
class Snapshot:
    plan: Plan  # with the id "" until the conversation has a list
    subagents: list[Plan]  # the most recently active first
    conversations: list[Conversation]
    messages: list[Message]
    has_earlier: bool
    now: float

    @property
    def stamp(self) -> str:
        """Differs whenever a panel or a sub-agent's card may look different."""
        return " ".join(f"{plan.id}:{plan.revision}" for plan in (self.plan, *self.subagents))


async def take_snapshot(lists: Lists, scope: Scope) -> Snapshot:
    def read(connection: Connection) -> Snapshot:
        plan, subagents = lists_in(lists, connection, scope)
        others = transcripts.conversations(connection, scope.platform, scope.user, CONVERSATIONS)
        messages = transcripts.latest(connection, plan.id, MESSAGES + 1)
        return Snapshot(plan, subagents, others, messages[-MESSAGES:], len(messages) > MESSAGES, lists.now())

    return await lists.database.read(read)


def lists_in(lists: Lists, connection: Connection, scope: Scope) -> tuple[Plan, list[Plan]]:
    """A conversation's own list, and those of its sub-agents."""
    plan = lists.load(connection, Address(scope)) or Plan("", scope)
    ids = conversations.subagents_with_tasks(connection, plan.id)[:SUBAGENTS]
    subagents = []
    for list_id in ids:
        # On PostgreSQL, a removal may commit between two statements.
        with suppress(ListGone):
            subagents.append(lists.load(connection, list_id))
    return plan, list(filter(None, subagents))
