"""Who may use the bot on a chat platform."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from urllib.parse import quote, unquote

from taskcard.access.ids import id_rules, installed
from taskcard.access.pairing import Pairing
from taskcard.errors import SetupError
from taskcard.tasks.identity import LOCAL_PLATFORMS, Scope

# Among a user's groups, this marks a guest from another organisation, whom no wildcard admits.
OUTSIDER = "!outsider"
# Ids of different kinds never collide on one platform, so the kind is only a label for whoever reads the setting.
_ENTRY = re.compile(r"([a-z][\w-]*):(?:(?:user|server|guild|role|channel|group|chat|room):)?(.+)")


def examples() -> str:
    return ", ".join(f"{rules.name}:{rules.example_id}" for rules in installed().values())


def entry_of(scope: Scope) -> str:
    """The entry that names this user, with whatever could end an entry escaped."""
    return f"{scope.platform}:{quote(scope.user, safe='@:=/+[]')}"


def _is_id(platform: str, key: str) -> bool:
    """In the web chat and the terminal, a person's name is their id."""
    return key == "*" or platform in LOCAL_PLATFORMS or bool(re.fullmatch(id_rules(platform).any_id, key))


class Admission(StrEnum):
    NAMED = "named"  # by the user's own id
    BROAD = "broad"  # by a wildcard or a group


@dataclass(frozen=True, slots=True)
class AllowList:
    entries: frozenset[tuple[str, str]] = frozenset()
    denied: frozenset[tuple[str, str]] = frozenset()  # in the same form, and it wins
    is_open: bool = False  # to everyone who is not denied
    pairing: Pairing | None = None  # whoever has sent its code counts as named

    @classmethod
    def parse(cls, text: str | Iterable[str], name: str = "allow list") -> "AllowList":
        """From entries of the form `platform:id` or `platform:*`."""
        joined = text if isinstance(text, str) else ",".join(text)
        entries = set()
        for entry in re.sub(r"\s*:\s*", ":", joined).replace(",", " ").replace(";", " ").split():
            match = _ENTRY.fullmatch(entry.lower())
            if match is None or not (_is_id(match[1], match[2])):
                raise SetupError(
                    f"{entry!r} is not an entry of the {name}. Write a platform and an id rather than a name, "
                    f"or * for everyone, as in {examples()}."
                )
            entries.add((match[1], unquote(match[2])))  # %20, for a web account's name
        return cls(frozenset(entries))

    def without(self, denied: "AllowList") -> "AllowList":
        return replace(self, denied=denied.entries)

    @property
    def platforms(self) -> set[str]:
        return {platform for platform, _ in self.entries}

    def denies(self, scope: Scope, groups: Iterable[str] = ()) -> bool:
        return any((scope.platform, key.lower()) in self.denied for key in (scope.user, "*", *groups))

    def accepts_invitation(self, scope: Scope, groups: Collection[str], now: float) -> bool:
        is_expected = self.pairing is not None and self.pairing.expects(scope, now) and not self.denies(scope, groups)
        return is_expected or self.admission(scope, groups) is not None

    def could_lose_admission(self, scope: Scope, groups: Collection[str]) -> bool:
        """Whether they are admitted, and other groups could end that. An id alone does not say if it is a group's."""
        admission = self.admission(scope, groups)
        if admission is Admission.NAMED:
            return any(platform == scope.platform for platform, _ in self.denied)
        return admission is Admission.BROAD

    def admission(self, scope: Scope, groups: Collection[str] = ()) -> Admission | None:
        """`groups` are the ids of the servers, roles, channels and group chats through which the user came."""
        if self.denies(scope, groups):
            return None
        if self.is_open or scope.is_local or (scope.platform, scope.user.lower()) in self.entries:
            return Admission.NAMED
        if self.pairing and self.pairing.names(scope):
            return Admission.NAMED
        keys = set(groups)
        if OUTSIDER not in keys:
            keys.add("*")
        return Admission.BROAD if any((scope.platform, key.lower()) in self.entries for key in keys) else None
