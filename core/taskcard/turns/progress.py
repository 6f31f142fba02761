"""Text that the model writes beside its tool calls. It is stored at once, and posted in batches that flood nobody."""

from taskcard.service import replies
from taskcard.service.lists import Change, ListService
from taskcard.store import chats
from taskcard.turns.messages import Output

# A turn that ends sooner posts it all at its end.
FIRST_SECONDS = 3.0
GAP_SECONDS = 20.0


def add(change: Change, markdown: str) -> None:
    connection, list_id = change.connection, change.task_list.id
    chats.set_unsaid(connection, list_id, "\n\n".join(filter(None, [chats.unsaid(connection, list_id), markdown])))


async def post(lists: ListService, list_id: str, output: Output) -> None:
    """Any process may do this at any time, also twice."""
    if not (markdown := await lists.database.read(lambda connection: chats.unsaid(connection, list_id))):
        return
    answer = await output.format(markdown)

    def edit(change: Change) -> None:
        stored = chats.unsaid(change.connection, list_id)
        if stored == markdown or stored.startswith(markdown + "\n\n"):
            chats.set_unsaid(change.connection, list_id, stored[len(markdown) + 2 :])
            replies.add_answer(change, answer, None)

    await lists.change(list_id, edit)
