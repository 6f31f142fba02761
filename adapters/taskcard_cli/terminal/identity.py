"""Whose the terminal's conversations are: the login's."""

import getpass

from taskcard.errors import SetupError
from taskcard.service.lists import ListService
from taskcard.service.transcripts import Transcripts
from taskcard.tasks.identity import Scope
from taskcard_cli.common import scope_from

PLATFORM = "terminal"


def own_scope(conversation: str) -> Scope:
    return scope_from(PLATFORM, _login(), conversation)


async def latest_scope(lists: ListService) -> Scope:
    latest = await Transcripts(lists).conversations(PLATFORM, _login(), limit=1)
    if not latest:
        raise SetupError(f"{lists.place} has no terminal conversation of {_login()}'s yet.")
    return own_scope(latest[0].key)


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise SetupError("This user has no login name. Set LOGNAME to one.") from None
