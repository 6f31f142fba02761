"""Telegram's ids and settings."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr

from taskcard.platform import Connection, HttpUrl, PlatformSettings, PlatformSpec, Token, revealed

WEBHOOK_PATH = "/telegram/webhook"


def _webhook_secret(secret: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,256}", secret.get_secret_value()):
        raise ValueError("Telegram takes only letters, digits, _ and -, up to 256 of them")
    return secret


class TelegramSettings(PlatformSettings):
    telegram_bot_token: Token | None = Field(None, alias="telegram_bot_token")
    telegram_webhook_secret: Annotated[SecretStr, AfterValidator(_webhook_secret)] | None = Field(
        None, alias="telegram_webhook_secret"
    )
    telegram_api_url: HttpUrl | None = None


def _connect(settings: TelegramSettings) -> Connection:
    from taskcard_telegram.connection import TelegramConnection

    secret = revealed(settings.telegram_webhook_secret)
    return TelegramConnection(
        revealed(settings.telegram_bot_token),
        api_url=settings.telegram_api_url,
        webhook_url=settings.public_url + WEBHOOK_PATH if secret and settings.public_url else None,
        webhook_secret=secret,
    )


def _doubts(settings: TelegramSettings) -> list[str]:
    if settings.telegram_webhook_secret and not settings.public_url:
        return ["TELEGRAM_WEBHOOK_SECRET is set but TASKCARD_PUBLIC_URL is not, so Telegram is polled."]
    return []


SPEC = PlatformSpec(
    name="telegram",
    user_id="[0-9]+",
    any_id="-?[0-9]+",
    settings=TelegramSettings,
    token_setting="telegram_bot_token",
    connect=_connect,
    asks={"telegram_bot_token": "Open https://t.me/BotFather, send /newbot, and copy the token that it gives you."},
    where_to_send="Open the bot's link above, press Start, and send it this code.",
    doubts=_doubts,
    webhook_path=WEBHOOK_PATH,
)
