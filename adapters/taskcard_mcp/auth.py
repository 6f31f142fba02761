"""From a token to the one list that it opens, and the tools that may be used there."""

from dataclasses import dataclass

from taskcard.access.allow import AllowList
from taskcard.access.permissions import Permissions, Rights
from taskcard.errors import TaskcardError
from taskcard.service import tokens
from taskcard.service.agent_session import AgentSession
from taskcard.service.lists import Change, ListService
from taskcard.store.tokens import count_subagents
from taskcard.tasks.identity import Address
from taskcard.tasks.model import Driver
from taskcard.tasks.refusal import Refusal
from taskcard.tools.calls import Data, refused
from taskcard.tools.schemas import TOOLS

SUBAGENT_LISTS = 200
BAD_TOKEN = "The token is missing, wrong, expired or revoked. Get a new one with /tasks connect."


class Unauthorized(TaskcardError):
    pass


@dataclass(frozen=True, slots=True)
class Caller:
    """An outside agent at its list."""

    lists: ListService
    address: Address
    rights: Rights

    async def tools(self) -> list[str]:
        return [name for name in TOOLS if self.rights.allows(name)]

    async def call(self, tool: str, arguments: object, subagent: str | None = None) -> tuple[Data, str | None]:
        """Returns the data, and the note that rides on it."""
        try:
            if tool in TOOLS and (denied := self.rights.denied_tool(tool, arguments)):
                raise Refusal(f"This list's user is not permitted to use {denied}. Carry on without it.")
            session = await self._session(tool, subagent)
        except Refusal as refusal:
            return refused(refusal).data, None
        result, note = await session.call_with_note(tool, arguments)
        return result.data, note

    async def _session(self, tool: str, subagent: str | None) -> AgentSession:
        if subagent is None:
            return AgentSession(self.lists, self.address, Driver.UNHOOKED)
        try:
            address = self.address.child(subagent)
        except ValueError as error:
            raise Refusal(f"The call cannot be routed: {error}.") from None
        if tool == "TaskCreate":
            await self.lists.change(self.address, lambda change: self._make_room(change, address), create=True)
        # Only hooks name a sub-agent, so they count its messages too.
        return AgentSession(self.lists, address, Driver.HOOKED)

    def _make_room(self, parent: Change, address: Address) -> None:
        """Under the parent's lock, so that calls side by side cannot pass the limit together."""
        if self.lists.load(parent.connection, address) is None:
            if count_subagents(parent.connection, parent.task_list.id) >= SUBAGENT_LISTS:
                raise Refusal(f"A list has at most {SUBAGENT_LISTS} sub-agents' lists. Carry on without one.")
            self.lists.store.open_or_create(parent.connection, address)


@dataclass(frozen=True, slots=True)
class Authenticator:
    lists: ListService
    allow: AllowList
    permissions: Permissions

    async def admit(self, secret: str) -> Caller:
        """Asked on every request, so that a revocation or a changed allow list holds at once."""
        token = await tokens.find(self.lists, secret)
        if token is None:
            raise Unauthorized(BAD_TOKEN)
        scope = token.scope
        admission = self.allow.admission(scope, token.groups)
        if admission is None:
            raise Unauthorized(
                "The token's user is not allowed to use this bot. "
                f"Whoever runs it can add {scope.platform}:{scope.user} to TASKCARD_ALLOW."
            )
        return Caller(self.lists, Address(scope, root_id=token.list_id), self.permissions.for_user(scope, admission))
