"""What a chat platform tells the rest of the product about itself, before its SDK is imported."""

import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, SecretStr

from taskcard.access.ids import IdRules, installed
from taskcard.platform.connection import Connection

__all__ = ["HttpUrl", "PlatformSettings", "PlatformSpec", "Token", "lazy_attach", "revealed", "split_items", "url_with"]


def split_items(value: object) -> object:
    """A list may be written as one text, and `none` is the empty one."""
    if isinstance(value, str):
        return [] if value.lower() == "none" else re.findall(r"[^\s,;]+", value)
    return [value] if isinstance(value, int) else value


def url_with(*schemes: str) -> AfterValidator:
    def check(url: str) -> str:
        try:
            parts = urlsplit(url)
            is_url = parts.scheme in schemes and parts.hostname and parts.port != 0 and not re.search(r"\s", url)
        except ValueError:
            is_url = False
        if not is_url:
            raise ValueError(f"it must be an address that starts with {' or '.join(f'{s}://' for s in schemes)}")
        return parts.geturl().rstrip("/")

    return AfterValidator(check)


def _token(secret: SecretStr) -> SecretStr:
    # An HTTP library would refuse it later, and quote it while doing so.
    if not re.fullmatch(r"[!-~]+", secret.get_secret_value()):
        raise ValueError("it holds a space or a character that no token has; copy the token again, and nothing else")
    return secret


def revealed(secret: SecretStr | None) -> str:
    return secret.get_secret_value() if secret else ""


Token = Annotated[SecretStr, AfterValidator(_token)]
HttpUrl = Annotated[str, url_with("https", "http")]


class PlatformSettings(BaseModel):
    """A subclass's fields join the server's settings, so their names and its validators' begin with the platform's.

    A field's variable has the prefix TASKCARD_, unless the field has its own name as an alias.
    """

    model_config = ConfigDict(defer_build=True)

    public_url: HttpUrl | None = None


S = TypeVar("S", bound=PlatformSettings)


@dataclass(frozen=True, kw_only=True)
class PlatformSpec(IdRules, Generic[S]):
    """What an entry point in the group `taskcard.platforms` names. Its module imports no SDK until `connect`."""

    settings: type[S]
    token_setting: str  # the field that turns the platform on
    connect: Callable[[S], Connection]
    doubts: Callable[[S], list[str]] = lambda _: []  # settings that are valid, and probably not what was meant
    command: str = "/tasks"
    webhook_path: str | None = None  # where the server passes requests on to `Webhook.receive`
    # The rest is for `taskcard init`. A check's error names the variable that is at fault, so that it is asked again.
    asks: Mapping[str, str] = field(default_factory=dict)  # where to get each field, in order; by default the token
    where_to_send: str = "Send the bot this code in a direct message."
    manifest: Callable[[S], str] | None = None  # to make the app from
    joins_when_invited: bool = False  # so init asks whose invitation to accept
    logs_in: bool = False  # its connection is a `PasswordLogin`

    @property
    def title(self) -> str:
        return self.name.title()

    def is_on(self, settings: S) -> bool:
        return bool(getattr(settings, self.token_setting))


def platform_specs() -> list[PlatformSpec[Any]]:
    return [spec for spec in installed().values() if isinstance(spec, PlatformSpec)]


def lazy_attach(package: str) -> Callable[[str], object]:
    """A `__getattr__` that loads the package's `attach` on first use, so that reading its spec imports no SDK."""

    def load(name: str) -> object:
        if name != "attach":
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        # Importing the module has just given the package that name for the module itself.
        function = vars(sys.modules[package])[name] = import_module(f"{package}.attach").attach
        return function

    return load
