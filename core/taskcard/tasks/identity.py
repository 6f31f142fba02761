"""Whose list it is, and who acts on it."""

from dataclasses import dataclass

from taskcard.text import BREAKS_A_LINE, UNSTORABLE, clean_name

KEY_CHARACTERS = 200
# taskcard keeps these conversations itself, and people sign in to them or sit at the machine.
LOCAL_PLATFORMS = ("web", "terminal")


def checked_key(field: str, value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{field} must be a string, not {type(value).__name__}")
    key = value.strip()
    if not 0 < len(key) <= KEY_CHARACTERS or BREAKS_A_LINE.search(key) or UNSTORABLE.search(key):
        raise ValueError(f"{field} must be one line of 1 to {KEY_CHARACTERS} characters")
    return key


@dataclass(frozen=True, slots=True)
class Scope:
    """One user in one conversation: the key of a list."""

    platform: str
    user: str
    conversation: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "platform", checked_key("platform", self.platform).lower())
        object.__setattr__(self, "user", checked_key("user", self.user))
        object.__setattr__(self, "conversation", checked_key("conversation", self.conversation))

    @property
    def is_local(self) -> bool:
        return self.platform in LOCAL_PLATFORMS


@dataclass(frozen=True, slots=True)
class Person:
    """Someone who changes a list. Without `user`, the caller vouches that it is the list's user."""

    name: str
    user: str | None = None

    def __post_init__(self) -> None:
        if self.user is not None:
            object.__setattr__(self, "user", checked_key("user", self.user))
        object.__setattr__(self, "name", clean_name(self.name) or clean_name(self.user or "") or "?")

    def at(self, scope: Scope) -> "Person":
        """With an id, which for someone whom the caller vouches for is that of the list's user."""
        return self if self.user else Person(self.name, scope.user)


@dataclass(frozen=True, slots=True)
class Address:
    """A scope's own list, or a sub-agent's beneath it."""

    scope: Scope
    subagent: tuple[str, ...] = ()
    # Ties the address to one identity, so that a late call cannot bring a removed list back.
    root_id: str | None = None
    run: str = ""  # names a run's list, which stands beside the scope's own

    def child(self, name: str) -> "Address":
        return Address(self.scope, (*self.subagent, checked_key("a sub-agent's name", name)), self.root_id, self.run)
