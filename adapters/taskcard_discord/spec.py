"""Discord's ids and settings."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator
from pydantic_settings import NoDecode

from taskcard.platform import (
    Connection,
    HttpUrl,
    PlatformSettings,
    PlatformSpec,
    Token,
    revealed,
    split_items,
    url_with,
)


class DiscordSettings(PlatformSettings):
    discord_bot_token: Token | None = Field(None, alias="discord_bot_token")
    discord_shard_count: int | None = Field(None, ge=1)
    discord_shard_ids: Annotated[tuple[int, ...] | None, NoDecode, BeforeValidator(split_items)] = None
    discord_api_url: HttpUrl | None = None
    discord_gateway_url: Annotated[str, url_with("wss", "ws")] | None = None

    @model_validator(mode="after")
    def _discord_shards(self) -> Self:
        if any(not 0 <= shard < (self.discord_shard_count or 0) for shard in self.discord_shard_ids or ()):
            raise ValueError(
                "TASKCARD_DISCORD_SHARD_IDS needs TASKCARD_DISCORD_SHARD_COUNT, and each id must be below that count"
            )
        return self


def _connect(settings: DiscordSettings) -> Connection:
    from taskcard_discord.connection import DiscordConnection

    return DiscordConnection(
        revealed(settings.discord_bot_token),
        api_url=settings.discord_api_url,
        gateway_url=settings.discord_gateway_url,
        shard_ids=settings.discord_shard_ids,
        shard_count=settings.discord_shard_count,
    )


SPEC = PlatformSpec(
    name="discord",
    example_id="81384788765712384",
    user_id="[0-9]+",
    any_id="-?[0-9]+",
    settings=DiscordSettings,
    token_setting="discord_bot_token",
    connect=_connect,
    asks={
        "discord_bot_token": "At https://discord.com/developers/applications press New Application. "
        "Under Bot, press Reset Token and copy the token. On that page, also switch on Message Content Intent if the "
        "agent is to read threads."
    },
    where_to_send="Add the bot to a server of yours with the invite link above, if it is in none. "
    "In a channel there, mention the bot and write this code. A direct message works too.",
)
