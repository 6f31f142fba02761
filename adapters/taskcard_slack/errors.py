"""What each of Slack's refusals means."""

from taskcard.platform import (
    ChatGone,
    MessageGone,
    NotAllowed,
    PlatformError,
    Rejected,
    RetryAfter,
    Unavailable,
    Uneditable,
    stated_wait,
)

_UNANNOUNCED_PAUSE_SECONDS = 30.0

APP_GONE = ("account_inactive", "token_revoked", "token_expired", "invalid_auth", "not_authed")
ALREADY_SO = {
    "pins.add": ("already_pinned",),
    "pins.remove": ("no_pin", "not_pinned", "message_not_found"),
    "chat.delete": ("message_not_found",),
    "views.update": ("not_found",),  # the person closed the modal
}
_TOO_MANY = ("ratelimited", "rate_limited", "message_limit_exceeded")
# A rule of the workspace, as is every code that starts with "restricted_action".
_RESTRICTED = (
    "access_denied",
    "accesslimited",
    "ekm_access_denied",
    "enterprise_is_restricted",
    "posting_to_channel_denied",
    "posting_to_general_channel_denied",
    "thread_locked",
)
_CODES: dict[type[PlatformError], tuple[str, ...]] = {
    MessageGone: ("message_not_found",),
    Uneditable: (
        "edit_window_closed",
        "cant_update_message",
        "cant_delete_message",
        "compliance_exports_prevent_deletion",
    ),
    NotAllowed: ("missing_scope", "no_permission", "permission_denied", "not_pinnable", "too_many_pins"),
    ChatGone: (
        *APP_GONE,
        "not_in_channel",
        "channel_not_found",
        "is_archived",
        "is_inactive",
        "messages_tab_disabled",
        "cannot_reply_to_message",
        "team_access_not_granted",
        "team_not_found",
        "two_factor_setup_required",
    ),
    Unavailable: (
        "internal_error",
        "fatal_error",
        "service_unavailable",
        "request_timeout",
        "update_failed",
        "streaming_state_conflict",
        # A channel or a workspace is being moved, and will be back.
        "external_channel_migrating",
        "team_added_to_org",
        "org_login_required",
    ),
}
_KINDS = {code: kind for kind, codes in _CODES.items() for code in codes}


def meaning(method: str, code: str, status: int, retry_after: str) -> PlatformError:
    if status == 429 or code in _TOO_MANY:
        return RetryAfter(stated_wait(retry_after, _UNANNOUNCED_PAUSE_SECONDS))
    if status >= 500 or not code:
        return Unavailable(f"HTTP {status}")
    if code.startswith("restricted_action") or code in _RESTRICTED:
        return NotAllowed(code) if method.startswith("pins.") else ChatGone(code)
    return _KINDS.get(code, Rejected)(code)
