"""Filling in the variables of an MCP server's entry, in each client's way of naming them."""

import os
import re
from pathlib import Path

from taskcard.errors import SetupError

_BRACED = (
    r"\$\{(?:env:)?(?P<name>\w+|/)(?::-(?P<default>[^}]*))?\}|\{env:(?P<plain>\w+)\}|\$?\{file:(?P<file>[^}]+)\}"
    r"|\$\{input:(?P<input>[^}]+)\}|\$\{(?P<editor>command|config):[^}]*\}"
)
# Only as a word of its own and in capitals, since a password may hold these signs too.
_BARE = r"(?<![^\s=:])(?:\$(?P<bare>[A-Z_][A-Z0-9_]*)|%(?P<windows>[A-Z_][A-Z0-9_]{2,})%)(?![^\s/\\&:])"
_HOME = re.compile(r"^(--?[\w-]+=)?~(?=$|[/\\])")


def filled(text: str, secrets: set[str], *, may_be_script: bool = False) -> str:
    """Each value joins `secrets`. In a script, as for `sh -c`, a bare `$NAME` is the shell's to fill."""

    def value_of(match: re.Match[str]) -> str:
        found = {kind: value for kind, value in match.groupdict().items() if value is not None}
        default = found.pop("default", None)
        [(kind, name)] = found.items()
        if kind == "editor":
            raise SetupError(f"it uses ${{{name}:...}}, which only an editor can fill in; write ${{NAME}}")
        if kind == "input":
            name = re.sub(r"\W", "_", name).upper()
        if place := _places().get(name):
            return place
        value = _read(name) if kind == "file" else os.environ.get(name) or default
        if value is None:
            raise SetupError(f"it needs the variable {name}, which is not set")
        secrets.add(value)
        return value

    text = _HOME.sub(lambda match: (match[1] or "") + str(Path.home()), text)
    return re.sub(_BRACED if may_be_script else f"{_BRACED}|{_BARE}", value_of, text)


def _places() -> dict[str, str]:
    here = Path.cwd()
    folders = {"userHome": str(Path.home()), "workspaceFolder": str(here), "workspaceFolderBasename": here.name}
    return folders | {"pathSeparator": os.sep, "/": os.sep}


def _read(path: str) -> str:
    try:
        return Path(path).expanduser().read_text("utf-8-sig").strip()
    except (OSError, UnicodeError):
        raise SetupError(f"it needs the file {path}, which cannot be read") from None
