"""Matrix's ids and settings."""

from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field

from taskcard.platform import Connection, HttpUrl, PlatformSettings, PlatformSpec, SetupError, Token, revealed

EVENTS_PER_MINUTE = 12.0  # Synapse's default
_SERVER = r"(?:localhost|[a-z0-9-]+(?:\.[a-z0-9-]+)+|\[[0-9a-f:.]+\])(?::[0-9]{1,5})?"
_USER = r"@[^\s:*]+:\S+"


class MatrixSettings(PlatformSettings):
    matrix_homeserver: HttpUrl | None = Field(None, alias="matrix_homeserver")
    matrix_access_token: Token | None = Field(None, alias="matrix_access_token")
    matrix_keys_folder: Path = Field(default_factory=lambda: user_data_path("taskcard", appauthor=False) / "matrix")
    matrix_events_per_minute: float = Field(EVENTS_PER_MINUTE, gt=0, allow_inf_nan=False)


def _connect(settings: MatrixSettings) -> Connection:
    if not (find_spec("nio") and find_spec("vodozemac")):
        raise SetupError("Matrix needs the extra `matrix`: run `uv sync --extra matrix`.")
    if not settings.matrix_homeserver:
        raise SetupError("MATRIX_ACCESS_TOKEN is set, so set MATRIX_HOMESERVER too, as in https://matrix.example.org.")
    from taskcard_matrix.connection import MatrixConnection

    token, folder = revealed(settings.matrix_access_token), settings.matrix_keys_folder.expanduser()
    return MatrixConnection(settings.matrix_homeserver, token, folder, settings.matrix_events_per_minute)


SPEC = PlatformSpec(
    name="matrix",
    example_id="@ann:example.org",
    user_id=_USER,
    any_id=rf"{_USER}|!\S+|{_SERVER}",
    settings=MatrixSettings,
    token_setting="matrix_access_token",
    connect=_connect,
    command="!tasks",
    asks={
        "matrix_homeserver": "Register an account for the bot. Where is its homeserver? As in https://matrix.org.",
        "matrix_access_token": "The bot needs a login of its own: a token out of a chat client cannot encrypt.",
    },
    where_to_send="Start a direct chat with the bot's account. Once it has joined, send it this code.",
    joins_when_invited=True,
    logs_in=True,
)
