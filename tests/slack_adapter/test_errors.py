"""Each of Slack's refusals as a core error, and what then becomes of the card."""

import math
import traceback

import pytest

from taskcard.delivery import errors
from taskcard.delivery.transport import Call
from taskcard.views.card import CardView
from taskcard_slack.connection import SlackConnection
from tests.contract.acts import card, cards, plan
from tests.core.lists import update
from tests.fakes.slack.faults import RATE_LIMITS

pytestmark = pytest.mark.slow

VIEW, PLACE = CardView("Tasks"), "T0HOME/C0GENERAL"
RESTRICTIONS = ["", "_read_only_channel", "_thread_only_channel", "_non_threadable_channel", "_thread_locked"]
MIGRATIONS = ["external_channel_migrating", "team_added_to_org", "org_login_required"]
REFUSALS = [
    ("chat.update", errors.MessageGone, ["message_not_found"]),
    ("pins.add", errors.MessageGone, ["message_not_found"]),
    ("chat.update", errors.Uneditable, ["edit_window_closed", "cant_update_message"]),
    ("chat.delete", errors.Uneditable, ["cant_delete_message", "compliance_exports_prevent_deletion"]),
    ("pins.add", errors.NotAllowed, ["missing_scope", "restricted_action", "not_pinnable", "too_many_pins"]),
    ("chat.postMessage", errors.ChatGone, [f"restricted_action{kind}" for kind in RESTRICTIONS]),
    ("chat.postMessage", errors.ChatGone, ["messages_tab_disabled", "not_in_channel", "channel_not_found"]),
    ("chat.postMessage", errors.ChatGone, ["is_archived", "account_inactive", "token_revoked", "invalid_auth"]),
    ("chat.update", errors.ChatGone, ["is_inactive"]),
    ("chat.update", errors.Rejected, ["msg_too_long", "msg_blocks_too_long", "invalid_blocks", "block_mismatch"]),
    ("chat.update", errors.Unavailable, ["internal_error", "fatal_error", "service_unavailable", "request_timeout"]),
    ("chat.update", errors.Unavailable, ["update_failed", "streaming_state_conflict"]),
    *((method, errors.Unavailable, MIGRATIONS) for method in ("chat.postMessage", "chat.update", "pins.add")),
    ("chat.postMessage", errors.ChatGone, ["ekm_access_denied", "accesslimited", "team_access_not_granted"]),
    ("pins.add", errors.NotAllowed, ["access_denied", "ekm_access_denied"]),
    ("chat.update", errors.RetryAfter, ["ratelimited", "rate_limited", "message_limit_exceeded"]),
    ("pins.add", None, ["already_pinned"]),
    ("pins.remove", None, ["no_pin", "not_pinned", "message_not_found"]),
    ("chat.delete", None, ["message_not_found"]),
]


@pytest.fixture
def transport(workspace):
    return SlackConnection(workspace.bot_token, api_url=workspace.api_url).transport


async def error_of(transport, method, place=PLACE):
    calls = {
        "chat.postMessage": lambda: transport.post(place, VIEW, "nonce"),
        "chat.update": lambda: transport.edit(place, "1.1", VIEW),
        "chat.delete": lambda: transport.delete(place, "1.1"),
        "pins.add": lambda: transport.pin(place, "1.1"),
        "pins.remove": lambda: transport.unpin(place, "1.1"),
    }
    try:
        await calls[method]()
    except errors.PlatformError as error:
        return error
    return None


async def test_each_refusal_has_its_error_after_one_request(workspace, transport):
    for method, kind, codes in REFUSALS:
        for code in codes:
            workspace.calls.clear()
            workspace.fail(method, code)
            error = await error_of(transport, method)
            assert (error and type(error), len(workspace.calls)) == (kind, 1), (method, code)


@pytest.mark.parametrize("fault", [{"status": 500}, {"status": 503}, {"status": 404}, {"drop": True}])
async def test_an_outage_is_not_retried_by_the_sdk_and_quotes_no_token(workspace, transport, fault):
    workspace.fail("chat.postMessage", **fault)
    error = await error_of(transport, "chat.postMessage")
    assert (type(error), len(workspace.calls)) == (errors.Unavailable, 1)
    assert workspace.bot_token not in "".join(traceback.format_exception(error))


async def test_a_429_pauses_edits_in_the_workspace_and_posts_in_the_channel(workspace, transport):
    workspace.fail("*", retry_after=7, times=2)
    edit, post = await error_of(transport, "chat.update"), await error_of(transport, "chat.postMessage")
    [everywhere] = set(transport.budgets(Call.EDIT, PLACE)) & set(transport.budgets(Call.EDIT, "T0HOME/C0OTHER"))
    assert (edit.seconds, edit.budget, post.seconds, post.budget) == (7, everywhere.key, 7, None)
    assert transport.budgets(Call.POST, PLACE)[0] == transport.budgets(Call.POST, f"{PLACE}/1.1")[0]
    assert transport.budgets(Call.POST, PLACE)[0] != transport.budgets(Call.POST, "T0HOME/C0OTHER")[0]


def test_budgets_keep_within_slacks_limits():
    budgets = SlackConnection("xoxb-unused").transport.budgets
    methods = {Call.EDIT: "chat.update", Call.PIN: "pins.add", Call.UNPIN: "pins.remove", Call.DELETE: "chat.delete"}
    for call, method in (methods | {Call.POST: "chat.postMessage"}).items():
        budget, (most, seconds) = budgets(call, PLACE)[0 if call is Call.POST else -1], RATE_LIMITS[method]
        assert budget.calls * math.ceil(seconds / budget.seconds) <= most, method


@pytest.mark.parametrize("key", ["general", "C0GENERAL", "T0HOME/C0GENERAL/yesterday", "T0HOME/#general"])
async def test_a_key_that_is_no_address_makes_no_request(workspace, transport, key):
    assert transport.budgets(Call.POST, key)
    assert "TEAM/CHANNEL" in str(await error_of(transport, "chat.postMessage", key))
    assert workspace.calls == []


@pytest.mark.parametrize("code", ["missing_scope", "too_many_pins"])
async def test_without_a_pin_the_card_works_and_says_so_once(stage, slack, code):
    slack.fail("pins.add", code, times=math.inf)
    tasks = await plan(stage)
    await update(tasks, 1, status="completed")
    await stage.command(stage.ann, "card")
    seen = await card(stage)
    assert ("1 of 4 done" in seen.text, seen.pinned) == (True, False)
    assert sum("pin" in message.text for message in stage.messages()) == 1


async def test_a_card_past_the_workspaces_edit_window_is_replaced(stage, slack):
    tasks = await plan(stage)
    old = await card(stage)
    slack.fail("chat.update", "edit_window_closed")
    await update(tasks, 1, status="completed")
    new = await card(stage)
    assert (new.id != old.id, "1 of 4 done" in new.text, [pin.ts for pin in slack.pinned()]) == (True, True, [new.id])


async def test_a_card_that_cannot_be_deleted_is_unpinned_and_closed(stage, slack):
    tasks = await plan(stage, "Only")
    slack.fail("chat.delete", "cant_delete_message")
    await update(tasks, 1, status="completed")
    await stage.settle()
    [left] = stage.messages()
    assert (left.text, left.buttons, left.pinned) == ("Tasks · ann · 1 of 1 done", {}, False)


@pytest.mark.parametrize("fault", [{"error": "invalid_blocks"}, {"status": 502}, {"retry_after": 0}])
async def test_a_refused_edit_is_not_answered_with_a_new_message(stage, slack, fault):
    tasks = await plan(stage)
    slack.fail("chat.update", **fault)
    for task_id in (1, 2):
        await update(tasks, task_id, status="completed")
        await stage.settle()
    assert "2 of 4 done" in (await card(stage)).text
    assert len(slack.calls_to("chat.postMessage")) == 1


async def test_a_card_catches_up_after_its_channel_has_migrated(stage, slack):
    tasks = await plan(stage)
    slack.fail("chat.update", "external_channel_migrating")
    await update(tasks, 1, status="completed")
    assert "1 of 4 done" in (await card(stage)).text


async def test_a_lost_answer_leaves_one_unpinned_copy(stage, slack):
    slack.fail("chat.postMessage", drop=True)
    await plan(stage)
    assert [seen.pinned for seen in await cards(stage)] == [False, True]


@pytest.mark.parametrize("way_back", ["channel_join", "group_join", "channel_unarchive", "reply"])
async def test_a_bot_that_was_shut_out_stops_trying_and_its_threads_catch_up_when_it_is_back(stage, slack, way_back):
    tasks, channel = await plan(stage), slack.general
    await stage.handled()
    vars(channel).update({"archived": True} if way_back == "channel_unarchive" else {"bot_is_member": False})
    for task_id in (1, 2, 3):
        await update(tasks, task_id, status="completed")
        await stage.settle()
    assert len(slack.calls_to("chat.update")) == 1
    channel.archived, channel.bot_is_member = False, True
    if way_back == "reply":
        await slack.bob.reply(stage.place()[1], "We are back")
    else:
        user = slack.bot_user_id if "join" in way_back else slack.bob.id
        news = {"type": "message", "subtype": way_back, "user": user, "channel": channel.id, "ts": slack.next_ts()}
        await slack.send_event(news)
    await stage.handled()
    assert "3 of 4 done" in (await card(stage)).text
    assert stage.turns.prompts == []


async def test_one_channel_that_refuses_holds_up_no_other(stage, slack):
    closed = stage.new_thread(slack.add_channel("closed"))
    slack.fail("chat.postMessage", "restricted_action", channel="C0CLOSED", times=math.inf)
    await plan(stage, conversation=closed)
    await plan(stage)
    assert (await cards(stage, closed), (await card(stage)).pinned) == ([], True)
