"""From settings to the platforms' clients. An SDK is imported only if its platform has a token."""

from pydantic import SecretStr

from taskcard.platform import Connection
from taskcard_server.settings import Settings

WEBHOOK_PATHS = {"slack": "/slack/events", "telegram": "/telegram/webhook"}


def _discord(token: str, settings: Settings) -> Connection:
    from taskcard_discord.connection import DiscordConnection

    return DiscordConnection(
        token,
        api_url=settings.discord_api_url,
        gateway_url=settings.discord_gateway_url,
        shard_ids=settings.discord_shard_ids or None,
        shard_count=settings.discord_shard_count,
    )


def _slack(token: str, settings: Settings) -> Connection:
    from taskcard_slack.connection import SlackConnection

    return SlackConnection(
        token,
        app_token=_plain(settings.slack_app_token),
        signing_secret=_plain(settings.slack_signing_secret),
        api_url=settings.slack_api_url,
    )


def _telegram(token: str, settings: Settings) -> Connection:
    from taskcard_telegram.connection import TelegramConnection

    public_url = settings.telegram_webhook_secret and settings.public_url
    return TelegramConnection(
        token,
        api_url=settings.telegram_api_url,
        webhook_url=f"{public_url}{WEBHOOK_PATHS['telegram']}" if public_url else None,
        webhook_secret=_plain(settings.telegram_webhook_secret) if public_url else None,
    )


CHAT_PLATFORMS = {"discord": _discord, "slack": _slack, "telegram": _telegram}


def bot_token(settings: Settings, platform: str) -> str | None:
    return _plain(getattr(settings, f"{platform}_bot_token"))


def connection_for(settings: Settings, platform: str) -> Connection | None:
    """None if the platform is off."""
    token = bot_token(settings, platform)
    return CHAT_PLATFORMS[platform](token, settings) if token else None


def _plain(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None
