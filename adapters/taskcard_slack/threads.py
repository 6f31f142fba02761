"""Which list is meant, when Slack does not say: by a command outside any thread, or by a reply with no mention."""

from sqlalchemy import Connection

from taskcard.errors import StoreUnavailable
from taskcard.service import Lists
from taskcard.store import conversations
from taskcard.tasks.identity import Address, Scope
from taskcard.tasks.model import Driver, Plan
from taskcard.views.commands import read_command
from taskcard_slack.places import PLATFORM, Place

_RECENT_LISTS = 50
_NEED_NO_LIST = ("add", "connect", "disconnect", "help")


async def places_meant(lists: Lists, user: str, channel: Place, text: str) -> list[Place]:
    """The person's lists in a channel that a command typed at its top could be about.

    The channel's own list comes first, unless it is finished and a thread was active since. Then come the threads
    that show a card, and then the rest.
    """
    command = read_command(text)
    if command is None or command.verb in _NEED_NO_LIST:
        return []

    def load(connection: Connection) -> list[Plan]:
        ids = conversations.lists_with_tasks(connection, PLATFORM, user, _RECENT_LISTS)
        refs: list[Address | str] = [*ids, Address(Scope(PLATFORM, user, channel.key))]
        return [plan for ref in refs if (plan := lists.load(connection, ref)) and plan.tasks]

    try:
        plans = {plan.scope.conversation: plan for plan in await lists.database.read(load)}
    except StoreUnavailable:
        return []  # the desk will meet the same fault, and say so
    here = [key for key in plans if f"{key}/".startswith(f"{channel.key}/")]
    with_card = [key for key in here if plans[key].has_open_work]
    if channel.key in (*with_card, *here[:1]):
        return [channel]
    return [Place.of_key(key) for key in with_card or here]


async def talks_to_agent(lists: Lists, user: str, thread: Place) -> bool:
    try:
        plan = await lists.read(Address(Scope(PLATFORM, user, thread.key)))
    except StoreUnavailable:
        return False
    # A list that never had a task was made for a message, whose turn may not have begun yet.
    return plan is not None and (
        plan.driver is not Driver.NOBODY or plan.is_connected(lists.now()) or plan.next_id == 1
    )
