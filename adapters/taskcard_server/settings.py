"""Every setting, from flags, the environment, `.env` and `taskcard.toml`, in that order."""

import os
import tomllib
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from dotenv import dotenv_values
from dotenv.parser import parse_stream
from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, SecretStr, ValidationError, create_model, model_validator
from pydantic_core import ErrorDetails
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from taskcard.access.allow import AllowList
from taskcard.access.permissions import Permissions
from taskcard.errors import SetupError
from taskcard.platform.spec import HttpUrl, PlatformSettings, Token, platform_specs, split_items
from taskcard.tasks import settings as rules
from taskcard_agent.config import AgentConfig

DOTENV, TOML = Path(".env"), Path("taskcard.toml")
ENCODING = "utf-8-sig"
PREFIX = "TASKCARD_"


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _entries(name: str, value: object) -> object:
    try:
        return AllowList.parse(map(str, value) if isinstance(value, list) else str(value), name)
    except SetupError as error:
        raise ValueError(error) from None


def _default_database() -> SecretStr:
    return SecretStr(f"sqlite:///{user_data_path('taskcard', appauthor=False) / 'tasks.db'}")


AnyCase = BeforeValidator(_lower)
Endpoint = Annotated[Literal["web", "mcp", "metrics"], AnyCase]

if TYPE_CHECKING:
    EveryPlatform = PlatformSettings
else:
    EveryPlatform = create_model(
        "EveryPlatform", __base__=(*(spec.settings for spec in platform_specs()), PlatformSettings)
    )


class Settings(BaseSettings, EveryPlatform):
    """A field's name is its key in taskcard.toml. Its variable has the prefix, unless the field has an alias."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_file=DOTENV,
        env_file_encoding=ENCODING,
        env_ignore_empty=True,
        env_nested_delimiter="__",
        dotenv_filtering="only_existing",
        extra="forbid",
        defer_build=False,
        frozen=True,
        hide_input_in_errors=True,
        validate_default=False,
    )

    allow: Annotated[AllowList, NoDecode, BeforeValidator(partial(_entries, "allow list"))] = AllowList()
    deny: Annotated[AllowList, NoDecode, BeforeValidator(partial(_entries, "deny list"))] = AllowList()

    database_url: SecretStr = Field(default_factory=_default_database)
    retention_hours: float = Field(
        rules.DEFAULT_RETENTION_HOURS, ge=rules.LEAST_RETENTION_HOURS, le=rules.MOST_RETENTION_HOURS
    )
    reminder_interval: int = Field(rules.DEFAULT_REMINDER_INTERVAL, ge=0)
    language: Annotated[Literal["en", "cs"], AnyCase] = "en"
    pin: bool = True

    model: str | None = None
    transcription_model: str | None = None
    max_turns: int = Field(8, ge=1)
    agent: AgentConfig = Field(default_factory=AgentConfig)
    permissions: Permissions = Field(default_factory=Permissions)

    host: str = "127.0.0.1"
    port: int = Field(8321, ge=0, le=65535)
    endpoints: Annotated[frozenset[Endpoint], NoDecode, BeforeValidator(split_items)] = frozenset(
        {"web", "mcp", "metrics"}
    )
    log_level: Annotated[Literal["debug", "info", "warning", "error"], AnyCase] = "info"
    log_format: Annotated[Literal["text", "json"], AnyCase] = "text"

    # For commands that reach a list through a server.
    url: HttpUrl | None = None
    token: Token | None = None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, dotenv_settings, InitSettingsSource(settings_cls, read_toml())

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, given: dict[str, Any]) -> dict[str, Any]:
        stripped = {name: value.strip() if isinstance(value, str) else value for name, value in given.items()}
        return {name: value for name, value in stripped.items() if value != ""}

    @model_validator(mode="after")
    def _let_deny_win(self) -> Self:
        """So that whatever checks `allow` cannot forget `deny`."""
        object.__setattr__(self, "allow", self.allow.without(self.deny))
        return self

    @property
    def base_url(self) -> str:
        """Where people and agents reach this server."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return self.public_url or (f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}")


def variable_of(field: str) -> str:
    return field.upper() if Settings.model_fields[field].alias else PREFIX + field.upper()


def load_settings(**flags: Any) -> Settings:
    """Flags that are None were not given. What else `.env` holds, such as a provider's key, joins the environment."""
    if not platform_specs():  # their tokens would be ignored without a word
        raise SetupError("No chat platform's entry point is registered. Install taskcard again, as in pip install -e .")
    try:
        _check_dotenv()
        settings = Settings(**{name: value for name, value in flags.items() if value is not None})
        _share_dotenv()
    except ValidationError as error:
        raise SetupError(_explain(error.errors()[0])) from None
    except SettingsError:
        raise SetupError("TASKCARD_AGENT and TASKCARD_PERMISSIONS must be JSON. taskcard.toml is easier.") from None
    except (OSError, ValueError) as error:
        raise _unreadable(DOTENV, error) from None
    return settings


def misspelt_variables() -> list[str]:
    """A line for each variable that looks like one of ours and is not."""
    known = [variable_of(field) for field in Settings.model_fields]
    in_file = {name.upper() for name in _read_dotenv()}
    lines = []
    for name in sorted(in_file | {name.upper() for name in os.environ}):
        if name.partition("__")[0] not in known:
            close = [each for each in known if each.removeprefix(PREFIX) == name.removeprefix(PREFIX) != name]
            close = close or get_close_matches(name, known, n=1, cutoff=0.88)
            # The environment is shared: Kubernetes, for one, fills it with names made from a service's.
            if close or (name in in_file and name.startswith(PREFIX)):
                lines.append(f"{name} is not a setting, and is ignored.{_suggestion(close)}")
    return lines


def _check_dotenv() -> None:
    """The library skips a line that it cannot read, and the setting would be silently lost."""
    if DOTENV.is_file():
        with DOTENV.open(encoding=ENCODING) as file:
            for entry in parse_stream(file):
                if entry.error or (entry.key and entry.value is None):
                    text = entry.original.string
                    line = entry.original.line + text[: len(text) - len(text.lstrip())].count("\n")
                    raise SetupError(f"Line {line} of {DOTENV} is not NAME=value, or lacks a closing quote.")


def _read_dotenv() -> dict[str, str]:
    variables = dotenv_values(DOTENV, encoding=ENCODING)
    return {name: value.strip() for name, value in variables.items() if value and value.strip()}


def _share_dotenv() -> None:
    # Our own stay out, so that the programs which the agent starts inherit no bot token.
    ours = {variable_of(field) for field in Settings.model_fields}
    for name, value in _read_dotenv().items():
        if name.upper().partition("__")[0] not in ours:
            for spelling in (name, name.upper()):
                os.environ[spelling] = os.environ.get(spelling) or value


def read_toml() -> dict[str, Any]:
    try:
        table = tomllib.loads(TOML.read_text(ENCODING))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise _unreadable(TOML, error) from None
    return {key.lower(): value for key, value in table.items()}


def _unreadable(path: Path, error: Exception) -> SetupError:
    reason = "it is not UTF-8; save it as that" if isinstance(error, UnicodeError) else error
    return SetupError(f"{path} cannot be read: {reason}.")


def _explain(problem: ErrorDetails) -> str:
    """Names the setting and never its value, which may be a secret in the wrong place."""
    path, reason = [str(part) for part in problem["loc"]], problem["msg"].removeprefix("Value error, ").rstrip(".")
    if not path:
        return f"{reason}."
    if problem["type"] == "extra_forbidden":
        if len(path) > 1 and path[-1] in Settings.model_fields:
            return f"{TOML} has {path[-1]} inside [{'.'.join(path[:-1])}]. Move it above the first table."
        known = Settings.model_fields if len(path) == 1 else ()
        close = get_close_matches(path[0].removeprefix(PREFIX.lower()), known, n=1)
        return f"{TOML} has the unknown key {'.'.join(path)!r}.{_suggestion(close)}"
    if path[0] in ("agent", "permissions"):
        return f"{'.'.join(path)} in {TOML} is wrong: {reason}."
    return f"{variable_of(path[0])} (or {path[0]} in {TOML}) is wrong: {reason}."


def _suggestion(close: list[str]) -> str:
    return f" Did you mean {close[0]}?" if close else ""
