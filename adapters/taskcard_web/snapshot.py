"""All that a conversation's page shows, read in one transaction."""

from dataclasses import dataclass

from sqlalchemy import Connection

from taskcard.chat.transcripts import Conversation, Message
from taskcard.service import Lists
from taskcard.store import transcripts
from taskcard.tasks.identity import Scope
from taskcard.tasks.model import Plan

CONVERSATIONS = 200
MESSAGES = 50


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
        plan, subagents = lists.load_with_subagents(connection, scope)
        others = transcripts.conversations(connection, scope.platform, scope.user, CONVERSATIONS)
        messages = transcripts.latest(connection, plan.id, MESSAGES + 1)
        return Snapshot(plan, subagents, others, messages[-MESSAGES:], len(messages) > MESSAGES, lists.now())

    return await lists.database.read(read)
