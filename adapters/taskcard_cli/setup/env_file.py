"""Changing `.env`. python-dotenv's `set_key` would lose its line ends, and the comment behind a value."""

import os
import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from io import StringIO
from pathlib import Path

from dotenv.parser import Binding, parse_stream

from taskcard.errors import SetupError

_BOM = "\ufeff"


def written(path: Path, name: str) -> str:
    """The value as it stands there, with any `${VARIABLE}` left in."""
    values = [each.value for each in _parsed(_read(path)) if _sets(each, name)]
    return (values[-1] or "").strip() if values else ""


def save(path: Path, values: Mapping[str, str]) -> None:
    """All at once, and with mode 600 from its first byte. A symbolic link stays, and its target changes."""
    text = _read(path)
    for name, value in values.items():
        text = _with(text, name, value)
    target = Path(os.path.realpath(path))
    try:
        descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f"{target.name}.")
        try:
            with open(descriptor, "wb") as file:
                file.write(text.encode())
                file.flush()
                os.fsync(descriptor)
            if hasattr(os, "chown"):
                with suppress(FileNotFoundError, PermissionError):  # under sudo, the service must still read it
                    os.chown(draft, target.stat().st_uid, target.stat().st_gid)
            os.replace(draft, target)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise SetupError(f"{target} cannot be written: {error.strerror}.") from None


def _read(path: Path) -> str:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise SetupError(f"{path} cannot be read: {error.strerror}.") from None


def _parsed(text: str) -> list[Binding]:
    return list(parse_stream(StringIO(text.removeprefix(_BOM), newline="")))


def _sets(binding: Binding, name: str) -> bool:
    return (binding.key or "").upper() == name


def _with(text: str, name: str, value: str) -> str:
    is_plain = re.fullmatch(r"[\w@%+=:,./-]+", value)
    line = f"{name}=" + (value if is_plain else "'" + re.sub(r"['\\]", r"\\\g<0>", value) + "'")
    bindings, end = _parsed(text), "\r\n" if "\r\n" in text else "\n"
    if not any(_sets(each, name) for each in bindings):
        return text + (end if text.removeprefix(_BOM) and not text.endswith("\n") else "") + line + end
    parts = (_in_place_of(each, line) if _sets(each, name) else each.original.string for each in bindings)
    return (_BOM if text.startswith(_BOM) else "") + "".join(parts)


def _in_place_of(binding: Binding, line: str) -> str:
    old = binding.original.string
    before = re.split(r"(?<=\s)(?!export\s)(?=\S)|^(?!export\s)(?=\S)", old, maxsplit=1)[0]
    # A # begins the comment only if the value is whole without it.
    ends = (found.start() for found in re.finditer(r"[ \t]+#|[\r\n]*\Z", old) if found.start() > len(before))
    end = next(at for at in ends if _parsed(old[:at])[0][:2] == binding[:2])
    return before + line + old[end:]
