"""What Telegram says of the bot's set-up, in words that tell how to mend it."""

from urllib.parse import urlsplit

from telegram import User, WebhookInfo

from taskcard.platform import Finding
from taskcard_telegram.spec import WEBHOOK_PATH

BAD_TOKEN = "Telegram refused TELEGRAM_BOT_TOKEN. Ask @BotFather for the bot's token with /token."
NO_SUCH_BOT = (
    "Telegram knows no such bot. Check TELEGRAM_BOT_TOKEN, which looks like 123456:ABC-DEF, "
    "and that TASKCARD_TELEGRAM_API_URL, if set, ends in /bot."
)
OTHER_POLLER = (
    "another program polls Telegram with this token. Stop it, give it a bot of its own, or, if it is taskcard, "
    "let both use one database"
)


def is_taskcards(webhook: WebhookInfo) -> bool:
    return urlsplit(webhook.url).path.endswith(WEBHOOK_PATH)


def webhook_in_the_way(webhook: WebhookInfo) -> str:
    return (
        f"Telegram sends this bot's updates to a webhook at {host_of(webhook)}, so it cannot be polled. "
        "Give taskcard a bot of its own, or remove the webhook with the Bot API's deleteWebhook."
    )


def webhook_failure(webhook: WebhookInfo) -> str | None:
    """Telegram keeps its last error after it has recovered, so that counts only while updates wait."""
    if not (webhook.last_error_message and webhook.pending_update_count):
        return None
    return (
        f"Telegram cannot deliver to the webhook: {webhook.last_error_message}. "
        "Check that TASKCARD_PUBLIC_URL reaches this server from the internet."
    )


def host_of(webhook: WebhookInfo) -> str:
    """The rest of a webhook's address is often a secret."""
    return urlsplit(webhook.url).hostname or "?"


def findings(me: User, webhook: WebhookInfo, wanted_url: str | None) -> list[Finding]:
    found = [Finding(True, f"The token belongs to {me.name}: {me.link}"), _way_in(webhook, wanted_url)]
    if not me.can_join_groups:
        found.append(Finding(True, "The bot works in private chats only. @BotFather's /setjoingroups changes that."))
    elif not me.can_read_all_group_messages:
        hint = (
            f"Privacy mode is on: where the bot is no admin, write /ask{me.name} or reply to it. Only an admin can pin."
        )
        found.append(Finding(True, hint, is_aside=True))
    return found


def _way_in(webhook: WebhookInfo, wanted_url: str | None) -> Finding:
    if wanted_url is None:
        if webhook.url and not is_taskcards(webhook):
            return Finding(False, webhook_in_the_way(webhook))
        left_over = f" The server will remove its webhook at {host_of(webhook)}." if webhook.url else ""
        return Finding(True, f"Updates come by polling.{left_over}", is_aside=not left_over)
    if not wanted_url.startswith("https://") and urlsplit(wanted_url).hostname not in ("127.0.0.1", "localhost"):
        return Finding(False, "Telegram sends webhooks only to HTTPS. Make TASKCARD_PUBLIC_URL an https:// address.")
    if webhook.url != wanted_url:
        other = f" It replaces the one at {host_of(webhook)}." if webhook.url else ""
        return Finding(True, f"The server will set the webhook when it starts.{other}")
    failure = webhook_failure(webhook)
    return Finding(failure is None, failure or "Updates come by webhook.")
