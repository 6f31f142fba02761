"""`/tasks connect`."""

import shlex

from taskcard.i18n import Words, words_for
from taskcard.interactions.context import Declined
from taskcard.service import tokens
from taskcard.service.lists import Change
from taskcard.views.components import Item, Screen
from taskcard_mcp.client import is_local

# Some chats keep the screen in their history, so a token that is shown there does not last for ever.
TOKEN_DAYS = 90


class TokenConnector:
    def __init__(self, words: Words, base_url: str) -> None:
        self._words = words_for(words.language, "taskcard_mcp")
        self._base_url = base_url.rstrip("/")

    def connect(self, change: Change) -> Screen:
        try:
            secret, _ = tokens.issue_in(change, seconds=TOKEN_DAYS * 86_400)
        except tokens.TooManyTokens:
            raise Declined(
                self._words.say(
                    "This list already has {count} tokens, which is the limit. /tasks disconnect revokes them all.",
                    count=tokens.TOKENS_A_LIST,
                )
            ) from None
        return Screen(self._words.say("Connect your agent"), self._lines(), self._set_ups(secret))

    def _lines(self) -> tuple[str, ...]:
        say = self._words.say
        lines = [
            say(
                "This token opens your list in this conversation and nothing else. "
                "It is shown once and lasts {days} days. Keep it secret.",
                days=TOKEN_DAYS,
            ),
            say("From now on, what you write to me here goes to your own agent. /tasks disconnect ends that."),
        ]
        if is_local(self._base_url):
            lines.append(
                say(
                    "This address works only on the machine that runs this bot. "
                    "For an agent elsewhere, whoever runs it can set TASKCARD_PUBLIC_URL."
                )
            )
        return tuple(lines)

    def _set_ups(self, secret: str) -> tuple[Item, ...]:
        say = self._words.say
        return (
            Item(
                say("Where your agent or script runs"),
                say("In place of claude, it can be codex or any command."),
                code=f"taskcard login {shlex.quote(self._base_url)}\ntaskcard run -- claude",
            ),
            Item(say("The token, which the first line asks for"), code=secret),
        )
