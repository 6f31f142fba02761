"""The settings as `taskcard init` tries and saves them, and what else would override what it saves."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from taskcard.access.allow import entry_of
from taskcard.tasks.identity import Scope
from taskcard_cli.setup import env_file, screen
from taskcard_server.logs import Redactor, secrets_of
from taskcard_server.settings import DOTENV, TOML, Settings, load_settings, read_toml, variable_of


class Configuration:
    def __init__(self, **flags: Any) -> None:
        self.path = DOTENV.absolute()
        self._flags = flags
        self._environment = dict(os.environ)  # before loading the settings adds .env to it
        self.settings = load_settings(**flags)

    def hide(self, text: str) -> str:
        return Redactor(secrets_of(self.settings))(text)

    @contextmanager
    def trying(self, values: Mapping[str, str]) -> Iterator[Settings]:
        """With these variables, none of them saved. Raises SetupError for one that is malformed."""
        try:
            self._load(values)
            yield self.settings
        finally:
            self._load({})

    def save(self, values: Mapping[str, str]) -> None:
        env_file.save(DOTENV, values)
        for name, value in values.items():
            if self._in_environment(name) not in ("", value):
                screen.note(f"{name} is also set in your shell, which overrides .env. Run `unset {name}` after this.")
            self._environment = {key: each for key, each in self._environment.items() if key.upper() != name}
        self._load({})

    def allow(self, scope: Scope) -> None:
        """It leaves the environment alone, since a server is running by now."""
        name, entry = variable_of("allow"), entry_of(scope)
        listed = env_file.written(DOTENV, name)
        if not listed and (in_toml := read_toml().get("allow")):
            listed = ",".join(map(str, in_toml)) if isinstance(in_toml, list) else str(in_toml)
            screen.note(f"{name} in .env overrides allow in {TOML}, so its entries were copied. Edit them in .env now.")
        is_there = entry.lower() in listed.lower().replace(",", " ").split()
        env_file.save(DOTENV, {name: listed if is_there else f"{listed.rstrip(',; ')},{entry}".lstrip(",")})
        if self._in_environment(name):
            screen.note(f"{name} is also set in your shell, which overrides .env. Add {entry} there too, or unset it.")

    def _in_environment(self, name: str) -> str:
        return next((value for key, value in self._environment.items() if key.upper() == name and value), "")

    def _load(self, values: Mapping[str, str]) -> None:
        """A provider's SDK reads its variables from the environment, so that is where they are tried."""
        os.environ.clear()
        os.environ.update({key: each for key, each in self._environment.items() if key.upper() not in values})
        os.environ.update(values)
        self.settings = load_settings(**self._flags)
        for name in values:
            if not values[name]:  # .env may have filled it in
                os.environ.pop(name)
