"""What the page says of an agent that holds a token."""

from taskcard import Scope
from taskcard.service import tokens
from taskcard.tasks.model import Driver
from tests.web.hosting import HOME, button


async def test_the_line_follows_the_agent_and_outlasts_the_card(web, ann):
    async def reads(text, **turn):
        def report(change):
            change.task_list.turn = change.task_list.turn._replace(**turn)

        await web.lists.change((await web.plan()).id, report)
        page = (await ann.get("/", c=HOME)).body
        assert text in page and "A token for this list is live." in page

    await tokens.issue(web.lists, Scope("web", "ann", HOME))
    await reads("Your agent has not checked in yet.")
    now = web.lists.now()
    await reads("Your agent was last heard from", driver=Driver.UNHOOKED, heard_at=now)
    await web.add("Milk")
    await reads("Your agent is working.", driver=Driver.HOOKED, lease_until=now + 600)
    await reads("Your agent has ended its turn.", lease_until=None)
    await ann.post("press", button("hold", await web.plan(), 1))
    await reads("Your agent waits for you.")
    await ann.post("press", button("done", await web.plan(), 1))
    await reads("Your agent has finished its tasks.")
    await tokens.revoke(web.lists, (await web.plan()).id)
    assert "A token for this list is live." not in (await ann.get("/", c=HOME)).body
