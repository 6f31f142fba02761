"""Slack's ids and settings."""

from typing import Annotated

from pydantic import AfterValidator, Field

from taskcard.platform import Connection, HttpUrl, PlatformSettings, PlatformSpec, Token, revealed

WEBHOOK_PATH = "/slack/events"


class SlackSettings(PlatformSettings):
    slack_bot_token: Token | None = Field(None, alias="slack_bot_token")
    slack_app_token: Token | None = Field(None, alias="slack_app_token")
    slack_signing_secret: Token | None = Field(None, alias="slack_signing_secret")
    slack_api_url: Annotated[HttpUrl, AfterValidator(lambda url: url + "/")] | None = None


def _connect(settings: SlackSettings) -> Connection:
    from taskcard_slack.connection import SlackConnection

    return SlackConnection(
        revealed(settings.slack_bot_token),
        app_token=revealed(settings.slack_app_token),
        signing_secret=revealed(settings.slack_signing_secret),
        api_url=settings.slack_api_url,
    )


def _doubts(settings: SlackSettings) -> list[str]:
    is_half_set = (settings.slack_app_token or settings.slack_signing_secret) and not settings.slack_bot_token
    return ["Slack is off, since SLACK_BOT_TOKEN is not set."] if is_half_set else []


def _manifest(settings: SlackSettings) -> str:
    from taskcard_slack.manifest import manifest

    over_http = settings.slack_signing_secret and not settings.slack_app_token
    return manifest(settings.public_url if over_http else None).rstrip()


SPEC = PlatformSpec(
    name="slack",
    example_id="U0123",
    # A key begins with the bot's own workspace, which need not be the user's.
    groups_in_key=lambda conversation: tuple(conversation.split("/")[1:2]),
    settings=SlackSettings,
    token_setting="slack_bot_token",
    connect=_connect,
    asks={
        "slack_bot_token": "At https://api.slack.com/apps press Create New App, choose From a manifest, and paste the "
        "manifest as YAML. Under OAuth & Permissions, install the app and copy the Bot User OAuth Token (xoxb-…).",
        "slack_app_token": "Under Basic Information, App-Level Tokens, generate a token with the scope "
        "connections:write, and copy it (xapp-…).",
    },
    where_to_send="In Slack, find the bot under Apps or by searching for its name, and send this code in its "
    "Messages tab. Or /invite it to a channel, and mention it there with the code.",
    manifest=_manifest,
    doubts=_doubts,
    webhook_path=WEBHOOK_PATH,
)
