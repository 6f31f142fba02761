"""Which tools a user's agent may use, which of them ask first, and how many turns a day they get."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from fnmatch import fnmatchcase
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from taskcard.access.allow import Admission, examples
from taskcard.access.ids import id_rules
from taskcard.tasks.identity import Scope
from taskcard.tasks.refusal import Refusal
from taskcard.tools.arguments import Delete, read_request
from taskcard.tools.schemas import TOOLS

BROAD_DAILY_TURNS = 50
_PATTERN = re.compile(r"[\w*?-]+", re.ASCII)


class Approval(Enum):
    """What a call needs before it runs, from the least to the most."""

    NONE = auto()
    AUTO = auto()  # none, unless a task is held and none is in progress
    ASK = auto()  # a person's, unless they have approved the tool for the running task
    ALWAYS = auto()  # a person's, for each call


@dataclass(frozen=True, slots=True)
class Rights:
    """One user's. A tool must match a pattern of `allow`, and none of `deny`."""

    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    daily_turns: int | None = 0  # None for no cap
    auto: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    approvers: tuple[str, ...] = ()  # as "platform:user"
    teammates: tuple["Rights", ...] = ()  # of those whom the turn has heard; it gets only what they have too

    def approval(self, tool_name: str, *, read_only: bool) -> Approval:
        own = (rights._own_approval(tool_name, read_only) for rights in (self, *self.teammates))
        strictest = max(own, key=lambda approval: approval.value)
        # "Approve for this task" was the user's word for their own work, and a teammate must not borrow it.
        return Approval.ALWAYS if self.teammates and strictest is Approval.ASK else strictest

    def _own_approval(self, tool_name: str, read_only: bool) -> Approval:
        if _denies(tool_name, self.ask):
            return Approval.ALWAYS
        return Approval.NONE if read_only else Approval.AUTO if _matches(tool_name, self.auto) else Approval.ASK

    def approvers_on(self, platform: str) -> tuple[str, ...] | None:
        """None if the list's user answers. Where all that are named use other platforms, nobody can."""
        on_platform = (
            user for named, _, user in (entry.partition(":") for entry in self.approvers) if named == platform
        )
        return tuple(on_platform) if self.approvers else None

    def allows(self, tool_name: str) -> bool:
        return all(_matches(tool_name, r.allow) and not _denies(tool_name, r.deny) for r in (self, *self.teammates))

    def may_allow(self, prefix: str) -> bool:
        """Whether any tool whose name starts so might be allowed, for a server whose tools are not known yet."""
        starts = (pattern[:length] for pattern in self.allow for length in range(1, len(pattern) + 1))
        denied_whole = tuple(pattern for pattern in self.deny if pattern.endswith("*"))
        return _matches(prefix, tuple(starts)) and not _denies(prefix, denied_whole)

    def denied_tool(self, tool_name: str, arguments: object) -> str | None:
        """The tool that this call needs and the user lacks. Setting the status `deleted` needs TaskDelete too."""
        if not self.allows(tool_name):
            return tool_name
        if tool_name == "TaskUpdate" and not self.allows("TaskDelete"):
            with suppress(Refusal):
                if isinstance(read_request(tool_name, arguments, by_person=False), Delete):
                    return "TaskDelete"
        return None


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns)


def _denies(name: str, patterns: tuple[str, ...]) -> bool:
    """The server my_files has tools such as my-files_read, and a denial must hold whichever way it is spelt."""
    return _matches(name.replace("-", "_"), tuple(pattern.replace("-", "_") for pattern in patterns))


def _spelt_out(allow: tuple[str, ...]) -> tuple[str, ...]:
    """`Task*` is meant as our five tools, and must not also open a server named, say, taskmaster."""
    return tuple(name for pattern in allow for name in (TOOLS if pattern.lower() == "task*" else [pattern]))


def _one_user(entry: str) -> str:
    platform, _, user = (part.strip() for part in entry.lower().partition(":"))
    user = user.removeprefix("user:").strip()
    if not platform or not re.fullmatch(id_rules(platform).user_id, user):
        raise ValueError(f"{entry!r} is not one user. Write a platform and an id, as in {examples()}")
    return f"{platform}:{user}"


class Grant(BaseModel):
    """What is left out is taken from the level beneath."""

    # A misspelt key must be an error, never a restriction that silently does not apply.
    model_config = ConfigDict(frozen=True, extra="forbid")

    allow: tuple[str, ...] | None = None
    deny: tuple[str, ...] = ()
    daily_turns: Annotated[int, Field(ge=0)] | Literal["unlimited"] | None = None
    auto: tuple[str, ...] | None = None
    ask: tuple[str, ...] = ()
    approvers: tuple[str, ...] | None = None

    @field_validator("allow", "deny", "auto", "ask", "approvers", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        return re.sub(r"\s*:\s*", ":", value).replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("approvers")
    @classmethod
    def _check_approvers(cls, entries: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return entries and tuple(map(_one_user, entries))

    @field_validator("allow", "deny", "auto", "ask")
    @classmethod
    def _check(cls, patterns: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if patterns is None:
            return None
        for pattern in patterns:
            if not _PATTERN.fullmatch(pattern.strip()):
                raise ValueError(f"{pattern!r} can match no tool. Write one name with * or ?, such as files_*")
        return tuple(pattern.strip() for pattern in patterns)

    def over(self, beneath: Rights) -> Rights:
        turns = beneath.daily_turns if self.daily_turns is None else self.daily_turns
        allow = beneath.allow if self.allow is None else _spelt_out(self.allow)
        return Rights(
            allow,
            beneath.deny + self.deny,
            None if turns == "unlimited" else turns,
            beneath.auto if self.auto is None else self.auto,
            beneath.ask + self.ask,
            beneath.approvers if self.approvers is None else self.approvers,
        )


@dataclass(frozen=True, slots=True)
class Shortfall:
    """How a user's tools fall short of the bot's. It names none, since a server's name may be confidential."""

    has_only_task_tools: bool
    naming_helps: bool  # an entry of their own in the allow list would give them more


class Permissions(BaseModel):
    """The `[permissions]` table."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    named: Grant = Grant()  # those whom the allow list names, and users of the web and terminal chats
    broad: Grant = Grant()  # those admitted by a wildcard or a group
    users: dict[str, Grant] = {}  # by "platform:user"

    @field_validator("users")
    @classmethod
    def _check_users(cls, users: dict[str, Grant]) -> dict[str, Grant]:
        checked: dict[str, Grant] = {}
        for entry, grant in users.items():
            if checked.setdefault(_one_user(entry), grant) is not grant:
                raise ValueError(f"{entry!r} is listed twice")
        return checked

    def shortfall(self, scope: Scope, admission: Admission, tools: Collection[str]) -> Shortfall | None:
        """None for someone who may use all these tools."""
        own, if_named = (set(filter(self.for_user(scope, how).allows, tools)) for how in (admission, Admission.NAMED))
        return None if own == set(tools) else Shortfall(own == set(TOOLS), bool(if_named - own))

    def for_user(self, scope: Scope, admission: Admission | None) -> Rights:
        """Someone who is not admitted may do nothing."""
        if admission is None:
            return Rights()
        if admission is Admission.NAMED:
            rights = self.named.over(Rights(("*",), (), None))
        else:
            rights = self.broad.over(Rights(tuple(TOOLS), (), BROAD_DAILY_TURNS))
        return self.users.get(f"{scope.platform}:{scope.user}".lower(), Grant()).over(rights)
