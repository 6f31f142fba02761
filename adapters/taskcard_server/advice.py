"""Settings that are valid, and probably not what was meant. `serve` warns of them, and `doctor` lists them."""

from taskcard.access.allow import LOCAL_PLATFORMS
from taskcard_server.connections import CHAT_PLATFORMS, bot_token
from taskcard_server.settings import Settings, misspelt_variables


def doubts(settings: Settings) -> list[str]:
    lines = misspelt_variables()
    for platform in CHAT_PLATFORMS:
        if bot_token(settings, platform) and platform not in settings.allow.platforms:
            lines.append(
                f"TASKCARD_ALLOW admits nobody on {platform.title()}. Write to the bot there: "
                "its refusal shows the entry to add."
            )
    for platform in sorted(settings.allow.platforms - {*CHAT_PLATFORMS, *LOCAL_PLATFORMS}):
        lines.append(f"TASKCARD_ALLOW names {platform}, which is not one of {', '.join(CHAT_PLATFORMS)}.")
    if (settings.slack_app_token or settings.slack_signing_secret) and not settings.slack_bot_token:
        lines.append("Slack is off, since SLACK_BOT_TOKEN is not set.")
    if settings.telegram_webhook_secret and not settings.public_url:
        lines.append("TELEGRAM_WEBHOOK_SECRET is set but TASKCARD_PUBLIC_URL is not, so Telegram is polled.")
    return lines
