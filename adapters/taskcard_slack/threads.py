"""Which list is meant, when Slack does not say: by a command outside any thread, or by a reply with no mention."""

from sqlalchemy import Connection

from taskcard.errors import StoreUnavailable
from taskcard.interactions.commands import read_command
from taskcard.service.lists import ListService
from taskcard.store import conversations
from taskcard.tasks.identity import Address, Scope
from taskcard.tasks.model import Driver, TaskList
from taskcard_slack.addresses import PLATFORM, Place

_RECENT_LISTS = 50
_NEED_NO_LIST = ("add", "connect", "disconnect", "help")


async def places_meant(lists: ListService, user: str, channel: Place, text: str) -> list[Place]:
    """The person's lists in a channel that a command typed at its top could be about.

    The channel's own list comes first, unless it is finished and a thread was active since. Then come the threads
    that show a card, and then the rest.
    """
    command = read_command(text)
    if command is None or command.verb in _NEED_NO_LIST:
        return []

    def load(connection: Connection) -> list[TaskList]:
        ids = conversations.lists_with_tasks(connection, PLATFORM, user, _RECENT_LISTS)
        refs: list[Address | str] = [*ids, Address(Scope(PLATFORM, user, channel.key))]
        return [task_list for ref in refs if (task_list := lists.load(connection, ref)) and task_list.tasks]

    try:
        task_lists = {task_list.scope.conversation: task_list for task_list in await lists.database.read(load)}
    except StoreUnavailable:
        return []  # the desk will meet the same fault, and say so
    here = [key for key in task_lists if f"{key}/".startswith(f"{channel.key}/")]
    with_card = [key for key in here if task_lists[key].has_open_work]
    if channel.key in (*with_card, *here[:1]):
        return [channel]
    return [Place.of_key(key) for key in with_card or here]


async def talks_to_agent(lists: ListService, user: str, thread: Place) -> bool:
    try:
        task_list = await lists.read(Address(Scope(PLATFORM, user, thread.key)))
    except StoreUnavailable:
        return False
    # A list that never had a task was made for a message, whose turn may not have begun yet.
    return task_list is not None and (
        task_list.driver is not Driver.NOBODY or task_list.is_connected(lists.now()) or task_list.next_id == 1
    )
