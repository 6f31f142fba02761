"""All that a conversation's page shows, read in one transaction."""

from dataclasses import dataclass

from taskcard.service import queries
from taskcard.service.lists import ListService
from taskcard.service.transcripts import Conversation, Message
from taskcard.tasks.identity import Scope
from taskcard.tasks.model import TaskList
from taskcard.tasks.requests import Request
from taskcard.views.status import is_at_work

CONVERSATIONS = 200
MESSAGES = 50


@dataclass(frozen=True, slots=True)
class Snapshot:
    task_list: TaskList  # with the id "" until the conversation has a list
    subagents: list[TaskList]  # the most recently active first
    conversations: list[Conversation]
    messages: list[Message]
    has_earlier: bool
    requests: list[Request]
    now: float

    @property
    def stamp(self) -> str:
        """Differs whenever a panel or a sub-agent's card may look different."""
        task_lists = (self.task_list, *self.subagents)
        return " ".join(f"{each.id}:{each.revision}:{is_at_work(each, self.now):d}" for each in task_lists)


async def take_snapshot(lists: ListService, scope: Scope, before: Snapshot | None = None) -> Snapshot:
    task_list, subagents, messages, others, requests = await queries.conversation(
        lists, scope, messages=MESSAGES + 1, others=CONVERSATIONS, known=before.requests if before else ()
    )
    return Snapshot(task_list, subagents, others, messages[-MESSAGES:], len(messages) > MESSAGES, requests, lists.now())
