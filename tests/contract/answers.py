"""Sending an answer of the agent without running a turn."""

from taskcard.api import lists_of
from taskcard.store import replies


async def send_answer(stage, scope, markdown, reply_to=None):
    """Returns once it is out, or refused."""
    answer, lists = await stage.delivery.format(markdown), lists_of(stage.service)

    def work(connection, changed):
        replies.add_answer(connection, scope, "", answer, reply_to, lists.now())
        changed(scope.platform)

    await lists.write(work)
    assert await stage.delivery.flush(60)
