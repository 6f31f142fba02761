"""What each chat platform's ids and conversation keys look like. Platforms say so through an entry point."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points

from taskcard.tasks.identity import Scope

ENTRY_POINTS = "taskcard.platforms"


def _first_part(conversation: str) -> tuple[str, ...]:
    return (conversation.partition("/")[0],)


@dataclass(frozen=True, kw_only=True)
class IdRules:
    """The patterns are matched against lower-case text. They catch a name that was written in place of an id."""

    name: str
    example_id: str = "5"  # a user's, for error messages
    user_id: str = r"[^*]+"
    any_id: str = r"-?\w+"  # of a user or a group, in the allow list
    groups_in_key: Callable[[str], tuple[str, ...]] = _first_part


@cache
def installed() -> Mapping[str, IdRules]:
    found = [entry.load() for entry in entry_points(group=ENTRY_POINTS)]
    return {rules.name: rules for rules in sorted(found, key=lambda rules: rules.name)}


def id_rules(platform: str) -> IdRules:
    """A script may keep lists under any platform's name, so one that is not installed gets the defaults."""
    return installed().get(platform) or IdRules(name=platform)


def groups_in_key(scope: Scope) -> tuple[str, ...]:
    """The channel or group chat that a conversation's key names. A key says nothing of servers or roles."""
    return id_rules(scope.platform).groups_in_key(scope.conversation)
