"""Whether someone still has an account, and is still in a channel."""

from contextlib import suppress

from taskcard.platform import Lookups, Membership, NotAllowed, Rejected, Unavailable
from taskcard_slack.addresses import Place, is_direct_channel
from taskcard_slack.client import Api

_PAGE = 1_000


async def membership(api: Api, user: str, conversation: str, lookups: Lookups) -> Membership:
    channel = Place.of_key(conversation).channel
    with suppress(NotAllowed, Rejected):  # without the profile, the channel can still tell
        if (await lookups.get(api.call, "users.info", user=user)).get("user", {}).get("deleted"):
            return Membership(False)
    return Membership(is_direct_channel(channel) or await _is_in(api, user, channel, lookups))


async def _is_in(api: Api, user: str, channel: str, lookups: Lookups) -> bool:
    cursor = None
    while True:
        page = await lookups.get(api.call, "conversations.members", channel=channel, limit=_PAGE, cursor=cursor)
        if "members" not in page:
            raise Unavailable("the answer was not Slack's")
        if user in page["members"]:
            return True
        if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
            return False
