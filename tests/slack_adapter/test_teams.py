"""Moderators, mentions, receipts, team lists and the Home tab, where Slack differs from the other platforms."""

import pytest

from taskcard.access.allow import AllowList
from taskcard.tasks.model import Driver
from taskcard_slack.client import Api
from taskcard_slack.incoming import People
from tests.contract.acts import SECRET, assert_refused, card, cards, contents, plan, session, walk
from tests.fakes.serving import until
from tests.fakes.slack.text import walk as nodes

pytestmark = pytest.mark.slow


async def make_team(stage, conversation=None):
    await stage.press(stage.ann, await stage.command(stage.ann, "team", conversation), "Confirm")


async def home_of(stage, person):
    await person.open_home()
    await stage.handled()
    return person.home


def links(view):
    return {node["text"]: node["url"] for node in nodes(view.blocks) if node.get("type") == "link"}


@pytest.mark.parametrize(
    ("roles", "conversation", "moderates"),
    [
        ({"is_admin": True}, "T0HOME/C0GENERAL/1.2", True),
        ({"is_owner": True}, "T0HOME/C0GENERAL", True),
        ({"team_id": "T0SIBLING", "enterprise_user": {"is_owner": True, "teams": ["T0HOME"]}}, "T0HOME/C1", True),
        ({}, "T0HOME/C1", False),
        ({"team_id": "T0ELSEWHERE", "is_admin": True}, "T0HOME/C1", False),
        ({"enterprise_user": {"is_admin": True, "teams": ["T0ELSEWHERE"]}}, "T0HOME/C1", False),
        ({"is_admin": True}, "T0ELSEWHERE/C1", False),
        ({"is_admin": True}, "T0HOME/D0ANN", False),
        ({"is_admin": True}, "no key", False),
    ],
)
async def test_only_the_workspaces_own_admins_moderate(stage, slack, bob, roles, conversation, moderates):
    bob.roles = roles
    people = People(Api(stage.connection._api.client), slack.team_id)
    sender = await people.sender({"user": {"id": bob.id}}, "C1", None)
    assert await sender.moderates(conversation) is moderates
    assert len(slack.calls_to("users.info")) == 1


async def test_nobody_moderates_while_slack_gives_no_profile(stage, slack):
    await plan(stage)
    await stage.make_moderator(stage.bob)
    slack.scopes.remove("users:read")
    assert_refused(await walk(stage, "Manage", member=stage.bob), "belongs to ann")


@pytest.mark.parametrize("way", ["thread", "panel"])
async def test_an_admin_closes_a_card_without_an_allow_entry(stage, bob, way):
    await plan(stage)
    await stage.make_moderator(stage.bob)
    await stage.restart(allow=AllowList.parse(f"slack:{stage.ann.id}"))
    if way == "thread":
        answer = await stage.press(stage.bob, await stage.command(stage.bob, "close"), "ann")
    else:
        answer = await walk(stage, "Manage", "Close card", member=stage.bob)
    assert "The card is closed" in answer.text
    assert await cards(stage) == []
    assert not any(SECRET in str(shown.args) for shown in bob.seen)


@pytest.mark.parametrize("way", ["slash", "mention"])
async def test_a_mention_assigns_a_task_to_a_person_and_never_to_a_bot(stage, slack, ann, bob, way):
    tasks, (_, root) = await plan(stage), stage.place()

    def assign(person):
        if way == "slash":
            return ann.command(f"/tasks assign 2 @{person.name}")
        return ann.say(f"<@{slack.bot_user_id}> tasks assign 2 <@{person.id}>", thread=root, raw=True)

    assert_refused(await stage.answer_to(ann, assign(slack.other_bot)), "cannot tell who")
    assert "bob" in (await stage.answer_to(ann, assign(bob))).text
    assert ((await contents(tasks))[2].assignee, stage.pings()) == (bob.id, [bob.id])


async def test_a_receipt_is_the_pressers_alone_and_gives_way_to_its_undo(stage, ann, bob):
    tasks = await plan(stage)
    before, receipt = await contents(tasks), await walk(stage, "Done 2")
    assert (receipt.text, receipt.native.thread_ts) == ("Done: #2 Fix.", stage.place()[1].ts)
    receipt.native.thread_ts = None  # a click on an ephemeral message may not name its thread
    await stage.press(stage.ann, receipt, "Undo")
    assert [(each.visible_text, each.buttons) for each in ann.ephemerals] == [("Undone: #2 Fix.", [])]
    assert (await contents(tasks), bob.ephemerals) == (before, [])
    assert "Undo" not in stage.ever_public()


async def test_a_receipt_in_a_modal_has_its_undo(stage):
    tasks = await plan(stage)
    await plan(stage, conversation=stage.other_conversation)
    before, choice = await contents(tasks), await stage.command(stage.ann, "done 2", "T0HOME/C0GENERAL")
    for label in ("Choose 1", "Choose 2"):
        undone = await stage.press(stage.ann, await stage.press(stage.ann, choice, label), "Undo")
        assert (undone.text, "Undo" in undone.buttons) == ("Undone: #2 Fix.", False)
    assert await contents(tasks) == before


async def test_a_teammate_needs_one_mention_in_the_teams_thread(stage, ann, bob):
    await session(stage, Driver.HOSTED).begin_turn()
    await plan(stage)
    await make_team(stage)
    assert ann.ephemerals == []
    root = stage.place()[1]
    for act in (bob.reply(root, "Lunch?"), bob.mention("Wait", thread=root), bob.reply(root, "Not that one")):
        await stage.answer_to(bob, act)
    scope = stage.scope(stage.ann)
    assert [(each.scope, each.text) for each in stage.turns.prompts] == [(scope, "Wait"), (scope, "Not that one")]


async def test_a_team_list_at_the_top_of_a_channel_hears_what_is_said_to_the_bot_there(stage, bob):
    top = "T0HOME/C0GENERAL"
    await plan(stage, conversation=top)
    await make_team(stage, top)
    await stage.say(stage.bob, "Wait", top)
    await stage.answer_to(bob, bob.reply((await card(stage, top)).native, "Not that one"))
    await stage.say(stage.bob, "Something else")
    team = stage.scope(stage.ann, top)
    assert [each.scope for each in stage.turns.prompts] == [team, team, stage.scope(stage.bob)]


async def test_a_teammates_modal_works_for_an_hour_after_they_were_in_the_conversation(stage, clock):
    tasks = await plan(stage)
    await make_team(stage)
    renamed = await stage.submit(stage.bob, await walk(stage, "Manage", "More 2…", "Rename", member=stage.bob), "Mend")
    assert ((await contents(tasks))[2].subject, SECRET in renamed.text) == ("Mend", False)
    clock.advance(hours=2)
    assert_refused(await stage.press(stage.bob, renamed, "✅ Done"), "belongs to ann")


async def test_the_home_tab_links_to_each_card_and_opens_its_panel(stage, slack, ann):
    await plan(stage)
    await plan(stage, "Pack", conversation=await stage.direct_conversation(stage.ann))
    await ann.open_home("messages")
    home, ts, thread = await home_of(stage, ann), (await card(stage)).id, stage.place()[1].ts
    assert set(links(home)) == {"#general, thread", "Direct message"}
    path = f"archives/C0GENERAL/p{ts.replace('.', '')}?thread_ts={thread}&cid=C0GENERAL"
    assert links(home)["#general, thread"] == f"{slack.url}/{path}"
    assert (SECRET in str(home.args), len(slack.calls_to("views.publish"))) == (False, 1)
    panel = await stage.answer_to(ann, ann.click(home, "Open 1"))
    assert "Done" in (await stage.press(stage.ann, await stage.press(stage.ann, panel, "More 1…"), "✅ Done")).text


async def test_the_home_tab_has_pages(stage, ann):
    for _ in range(11):
        await plan(stage, "Pack", conversation=stage.new_thread())
    home = await home_of(stage, ann)
    await stage.answer_to(ann, ann.click(home, home.buttons[-2]))
    assert ("Open 11" in ann.home.buttons, ann.modal) == (True, None)
    await stage.answer_to(ann, ann.click(ann.home, "Refresh"))
    assert "Open 1" in ann.home.buttons


async def test_an_older_installation_works_without_the_tab_and_without_channel_names(stage, slack, ann):
    await plan(stage)
    slack.has_home_tab = False
    slack.scopes.remove("channels:read")
    assert await home_of(stage, ann) is None
    assert list(links((await stage.command(stage.ann, "all")).native)) == ["Conversation, thread"]


async def test_the_home_tab_is_left_to_an_app_that_we_are_a_guest_in(stage, ann):
    opened = []

    @stage.connection._app.event("app_home_opened")
    async def own_listener(event):
        opened.append(event["user"])

    stage.intake.guest = True
    assert await home_of(stage, ann) is None
    await until(lambda: opened == [ann.id])
