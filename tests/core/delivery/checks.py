"""Short ways to ask what a conversation shows."""

import asyncio
import itertools

from tests.core.lists import create


def now():
    return asyncio.get_running_loop().time()


def the_card(chats, conversation="a"):
    """The one card that is there, which is pinned."""
    [card] = chats.messages(conversation)
    assert card.pinned
    return card


def methods(chats, conversation=None):
    return [request.method for request in chats.calls(None, conversation)]


def gaps(requests):
    return [later.at - earlier.at for earlier, later in itertools.pairwise(requests)]


async def posted(world, *conversations):
    """Give each a list of two tasks, wait until all is quiet, and forget the calls. Returns the first list."""
    conversations = conversations or ["a"]
    for conversation in conversations:
        await create(world.tasks(conversation), "Pack", "Book")
    await asyncio.sleep(1)
    assert await world.processes[0].delivery.flush(3600)
    await asyncio.sleep(61)
    world.chats.requests.clear()
    return world.processes[0].tasks(conversations[0])


def said(chats, conversation="a"):
    return [message.text for message in chats.said(conversation)]
