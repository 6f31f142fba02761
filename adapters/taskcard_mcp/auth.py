"""From a token to the one list that it opens, and the tools that may be used there."""

from dataclasses import dataclass

from taskcard.access.allow import AllowList
from taskcard.access.permissions import Permissions, Rights
from taskcard.errors import TaskcardError
from taskcard.service import hooks, tokens
from taskcard.service.agent_session import AgentSession
from taskcard.service.lists import ListService
from taskcard.tasks.identity import Address
from taskcard.tasks.model import Driver
from taskcard.tasks.refusal import Refusal
from taskcard.tools.calls import Data, refused
from taskcard.tools.schemas import TOOLS

BAD_TOKEN = "The token is missing, wrong, expired or revoked. Get a new one with /tasks connect."


class Unauthorized(TaskcardError):
    pass


@dataclass(frozen=True, slots=True)
class Caller:
    """An outside agent at its list."""

    lists: ListService
    address: Address
    rights: Rights
    token: tokens.Token | None = None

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
            await hooks.make_subagent_list(self.lists, self.address, address)
        # Only hooks name a sub-agent, so they count its messages too.
        return AgentSession(self.lists, address, Driver.HOOKED)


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
        if self.allow.denies(scope, token.groups):
            raise Unauthorized("The token's user is not allowed to use this bot: TASKCARD_DENY shuts them out.")
        admission = self.allow.admission(scope, token.groups)
        if admission is None:
            raise Unauthorized(
                "The token's user is not allowed to use this bot. "
                f"Whoever runs it can add {scope.platform}:{scope.user} to TASKCARD_ALLOW."
            )
        return Caller(self.lists, token.address, self.permissions.for_user(scope, admission), token)
