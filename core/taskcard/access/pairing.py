"""A one-time code that names whoever sends it to the bot in the allow list."""

import hmac
import secrets
from collections.abc import Callable
from enum import Enum, auto

from taskcard.access.rate_limit import RateLimit
from taskcard.tasks.identity import Scope

CODE_SECONDS = 15 * 60
GUESSES_A_MINUTE = 5
# No vowels, so that a code is never a word, and nothing that looks like something else. Nine make 42 bits.
_ALPHABET = "BCDFGHJKMNPQRSTVWXZ23456789"
_LENGTH = 9
_LONGEST_MESSAGE = 60


class Guess(Enum):
    NONE = auto()  # the text is nothing like a code, or no code is open
    WRONG = auto()
    TOO_MANY = auto()
    RIGHT = auto()


class Pairing:
    """It lives in one process's memory. `keep` makes the admission last, and if it raises, the code is not spent."""

    def __init__(self, platform: str, now: float, keep: Callable[[Scope], None], inviter: str = "") -> None:
        self._letters = "".join(secrets.choice(_ALPHABET) for _ in range(_LENGTH))
        self._platform, self._keep, self._inviter = platform, keep, inviter.lower()
        self._guesses = RateLimit(GUESSES_A_MINUTE)
        self.expires_at = now + CODE_SECONDS
        self.paired: Scope | None = None  # who sent the code, and where

    @property
    def code(self) -> str:
        return "-".join(self._letters[start : start + 3] for start in range(0, _LENGTH, 3))

    def is_open(self, platform: str, now: float) -> bool:
        return platform == self._platform and self.paired is None and now < self.expires_at

    def names(self, scope: Scope) -> bool:
        return self.paired is not None and (self.paired.platform, self.paired.user) == (scope.platform, scope.user)

    def expects(self, scope: Scope, now: float) -> bool:
        """Whether the bot may join this person's chat to hear the code. A stranger could lead it anywhere."""
        return self.is_open(scope.platform, now) and scope.user.lower() == self._inviter

    def guess(self, scope: Scope, text: str, now: float) -> Guess:
        typed = "".join(filter(str.isalnum, text)).upper() if len(text) <= _LONGEST_MESSAGE else ""
        if not self.is_open(scope.platform, now) or abs(len(typed) - _LENGTH) > 1:
            return Guess.NONE
        if not self._guesses.admits(scope.user, now):
            return Guess.TOO_MANY
        if not hmac.compare_digest(typed.encode(), self._letters.encode()):
            return Guess.WRONG
        self._keep(scope)
        self.paired = scope
        return Guess.RIGHT
