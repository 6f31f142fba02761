"""The server and token that `taskcard login` keeps."""

import json
import os
import tempfile
from typing import TYPE_CHECKING, NamedTuple

from taskcard.errors import SetupError
from taskcard_mcp import client

if TYPE_CHECKING:
    from pathlib import Path


class Login(NamedTuple):
    url: str
    token: str


def path() -> "Path":
    from platformdirs import user_config_path  # a step has the variables, and never gets here

    return user_config_path("taskcard", appauthor=False) / "login.json"


def save(login: Login) -> None:
    target = path()
    try:
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, temporary = tempfile.mkstemp(dir=target.parent)  # readable by its owner alone from the start
        with open(descriptor, "w", encoding="utf-8") as file:
            json.dump(login._asdict(), file)
        os.replace(temporary, target)
    except OSError as error:
        raise SetupError(f"Cannot write {target}: {error.strerror}.") from None


def current() -> Login:
    """The variables win. The kept token goes only to the server that it was kept for."""
    url, token = (os.environ.get(name, "").strip() for name in ("TASKCARD_URL", "TASKCARD_TOKEN"))
    if not (url and token) and (kept := _kept()):
        url = url or kept.url
        token = token or (kept.token if client.base_of(url) == client.base_of(kept.url) else "")
    if not (url and token):
        raise SetupError("Run `taskcard login URL` first, or set both TASKCARD_URL and TASKCARD_TOKEN.")
    return Login(client.base_of(url), client.checked_token(token))


def _kept() -> Login | None:
    try:
        stored = json.loads(path().read_bytes())
        return Login(str(stored["url"]), str(stored["token"]))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, TypeError, KeyError):
        raise SetupError(f"Cannot read {path()}. Run `taskcard login URL` again.") from None
