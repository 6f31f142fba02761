"""What `taskcard doctor` says of a Slack app."""

from taskcard.platform import Finding, findings_of
from taskcard_slack.client import Api, Identity
from taskcard_slack.manifest import NEEDED_SCOPES, OPTIONAL_SCOPES
from taskcard_slack.spec import WEBHOOK_PATH

NO_WAY_IN = (
    "Slack has no way to reach the bot. Set SLACK_APP_TOKEN for Socket Mode, "
    "or SLACK_SIGNING_SECRET for events over HTTP."
)
_HOME = Finding(
    True,
    "Slack does not tell a bot whether its Home tab is on. If the tab is missing or empty, turn it on under App Home, "
    "and add the bot event app_home_opened.",
    is_aside=True,
)


async def examine(api: Api, app_token: str, *, takes_http: bool) -> list[Finding]:
    me = await api.identify()
    signed_in = Finding(True, f"Slack knows the bot as @{me.name} in {me.team_name} ({me.team}).")
    return [signed_in, *_scopes(me), *await findings_of(_way_in(api, app_token, takes_http)), _HOME]


async def _way_in(api: Api, app_token: str, takes_http: bool) -> list[Finding]:
    if app_token:
        await api.socket_url(app_token)
        return [Finding(True, "The app token works, so events come by Socket Mode.")]
    if takes_http:
        return [Finding(True, f"Events come over HTTP to {WEBHOOK_PATH}. Only Slack can test the signing secret.")]
    return [Finding(False, NO_WAY_IN)]


def _scopes(me: Identity) -> list[Finding]:
    if me.scopes is None:
        return [Finding(True, "Slack did not list the bot's scopes, so they were not checked.")]
    mend = "Add it under OAuth & Permissions, and reinstall the app."
    findings = [
        Finding(
            scope in OPTIONAL_SCOPES,
            f"Without the scope {scope}, {loss}. {mend}",
            is_aside=scope in OPTIONAL_SCOPES,
            needs_manifest=scope in NEEDED_SCOPES,
        )
        for scope, loss in (NEEDED_SCOPES | OPTIONAL_SCOPES).items()
        if scope not in me.scopes
    ]
    return findings or [Finding(True, "The bot has every scope that it uses.")]
