"""The Slack fake, driven by the real Bolt app and Web client."""

from contextlib import suppress

import aiohttp
import pytest
from aiohttp.test_utils import TestServer as Server
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.webhook.async_client import AsyncWebhookClient

from tests.fakes.slack import CannotDo, FakeSlack
from tests.fakes.specs import require_spec

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:assistant.threads.setStatus is deprecated")]


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text, kind="plain_text", **extra):
    return {"type": "section", "text": {"type": kind, "text": text, **extra}}


def button(label):
    return {"type": "button", "text": plain(label), "action_id": label, "value": "1"}


def menu(kind, *labels):
    return {"type": kind, "action_id": kind, "options": [{"text": plain(each), "value": each} for each in labels]}


def actions(*elements):
    return {"type": "actions", "elements": list(elements)}


def rich(*elements):
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": list(elements)}]}


CARD = [section("Plan"), actions(button("Done"), button("Manage"), menu("overflow", "Hold"))]
NAME = {"type": "plain_text_input", "action_id": "name", "max_length": 20}
FORM = {
    "type": "modal",
    "callback_id": "form",
    "title": plain("Task"),
    "submit": plain("Save"),
    "notify_on_close": True,
    "blocks": [
        {"type": "input", "block_id": "name", "label": plain("Name"), "element": NAME},
        actions(button("More"), menu("checkboxes", "a", "b")),
    ],
}


def make_app(slack):
    app = AsyncApp(client=AsyncWebClient(slack.bot_token, base_url=slack.api_url), signing_secret=slack.signing_secret)
    app.heard = []

    @app.event("app_mention")
    async def mentioned(event, client):
        thread = {"channel_id": event["channel"], "thread_ts": event.get("thread_ts", event["ts"])}
        await client.assistant_threads_setStatus(status="is thinking", **thread)
        card = await client.chat_postMessage(
            channel=event["channel"], thread_ts=thread["thread_ts"], text="Plan", blocks=CARD
        )
        await client.pins_add(channel=event["channel"], timestamp=card["ts"])

    @app.event("message")
    async def message(event, request):
        app.heard.append((event, request.headers))

    @app.command("/tasks")
    async def command(ack, command):
        await ack(text=command["text"], blocks=CARD)

    @app.action("Manage")
    @app.action("More")
    async def open_form(ack, body, client):
        await ack()
        show = client.views_push if "view" in body else client.views_open
        with suppress(SlackApiError):  # Bolt loses the ack if the listener raises just after it
            await show(trigger_id=body["trigger_id"], view=FORM)

    @app.action("Done")
    @app.action("overflow")
    @app.action("checkboxes")
    @app.view_closed("form")
    async def acknowledge(ack):
        await ack()

    @app.view("form")
    async def submitted(ack, view):
        match view["state"]["values"]["name"]["name"]["value"]:
            case "bad":
                await ack(response_action="errors", errors={"name": "Not that"})
            case "again":
                await ack(response_action="update", view=FORM | {"title": plain("Again")})
            case _:
                await ack()

    return app


@pytest.fixture
async def slack():
    async with FakeSlack() as slack:
        yield slack


@pytest.fixture
def client(slack):
    return AsyncWebClient(slack.bot_token, base_url=slack.api_url, retry_handlers=[])


@pytest.fixture(params=["socket", "http"])
async def app(slack, request):
    app = make_app(slack)
    if request.param == "socket":
        handler = AsyncSocketModeHandler(app, slack.app_token)
        await handler.connect_async()
        yield app
        await handler.close_async()
    else:
        async with Server(app.web_app()) as server:
            slack.deliver_over_http(str(server.make_url("/slack/events")))
            assert await slack.verify_url()
            yield app


@pytest.fixture
async def card(slack, app):
    await slack.ann.mention("plan")
    return (await slack.until(slack.pinned))[0]


async def error_of(call):
    with pytest.raises(SlackApiError) as caught:
        await call
    return caught.value.response["error"]


async def test_a_card_is_posted_edited_and_deleted(slack, client, card):
    assert card.thread_ts == slack.messages()[0].ts
    assert card.visible_text == "Plan\n[Done] [Manage] […]"
    assert await error_of(client.pins_add(channel=card.channel, timestamp=card.ts)) == "already_pinned"
    stale = card.snapshot()
    await client.chat_update(channel=card.channel, ts=card.ts, text="*Over* &amp; out")
    assert (card.visible_text, card.buttons) == ("Over & out", [])
    assert (await slack.bob.choose(stale, "Hold")).request["actions"][0]["selected_option"]["value"] == "Hold"
    await slack.bob.delete(card)
    assert await error_of(client.chat_update(channel=card.channel, ts=card.ts, text="x")) == "message_not_found"
    assert slack.ever_public("Manage") and not slack.pinned() and not slack.violations


async def test_messages_edits_retries_and_strangers_reach_the_app(slack, app):
    first = await slack.ann.dm("a < b")
    await slack.redeliver(first)
    await slack.ann.edit(first.message, "c")
    await slack.other_bot.dm("beep")
    assert (await slack.ann.say("not subscribed")).via is None
    slack.subscriptions.add("message.channels")
    both = await slack.outsider.mention("hi", slack.shared)
    await slack.until(lambda: len(app.heard) == 5 and slack.pinned())
    sent, retried, edited, from_bot, outside = (event for event, _ in app.heard)
    assert sent == retried and sent["text"] == "a &lt; b" and app.heard[1][1]["x-slack-retry-num"] == ["1"]
    assert edited["message"]["text"] == "c" and from_bot["bot_id"] and outside["user_team"] != slack.team_id
    assert both.acked and both.twin.acked and not slack.violations


async def test_a_modal_is_filled_stacked_and_closed(slack, client, card):
    ann = slack.ann
    opened = await ann.click(card, "Manage")
    view = await slack.until(lambda: ann.modal)
    with pytest.raises(CannotDo, match="required"):
        await ann.submit()
    with pytest.raises(CannotDo, match="cannot see"):
        await slack.bob.click(view, "More")
    assert (await ann.submit({"Name": "bad"})).errors == {"Name": "Not that"}
    old_hash = view.hash
    assert (await ann.submit({"Name": "again"})).response_action == "update" and view.title == "Again"
    assert await error_of(client.views_update(view_id=view.id, hash=old_hash, view=FORM)) == "hash_conflict"
    ticks = [(await ann.tick(view, each)).request["actions"][0]["selected_options"] for each in "aba"]
    assert [[option["value"] for option in each] for each in ticks] == [["a"], ["a", "b"], ["b"]]
    for count in (1, 2, 3):
        await ann.click(ann.modal, "More")
        await slack.until(lambda count=count: len(slack.calls_to("views.push")) == count)
    await error_of(client.views_open(trigger_id=opened.request["trigger_id"], view=FORM))
    assert slack.violations == ["views.push: push_limit_reached", "views.open: exchanged_trigger_id"]
    await ann.submit({"Name": "good"})
    assert len(ann.views) == 2
    assert (await ann.close(everything=True)).acked and ann.modal is None


async def test_response_url_replaces_the_card_unless_told_not_to(slack, card):
    hook = AsyncWebhookClient((await slack.bob.click(card, "Done")).request["response_url"])
    await hook.send(text="secret", response_type="ephemeral", replace_original=False)
    assert slack.bob.ephemerals[0].text == "secret" and not slack.ann.ephemerals and not slack.ever_public("secret")
    await hook.send(text="secret", response_type="ephemeral")
    assert card.text == "secret" and slack.ever_public("secret")
    assert [(await hook.send(text="x")).status_code for _ in range(4)] == [200, 200, 200, 404]


async def test_payloads_have_the_recorded_fields(slack, card):
    modals, commands = (require_spec(f"slack/payloads/{name}.json") for name in ("modals", "slash-commands"))
    pairs = [(await slack.ann.command("/tasks add x"), commands["slashCommand"])]
    pairs.append((await slack.ann.click(card, "Done"), modals["action"]))
    pairs.append((await slack.ann.click(slack.ann.ephemerals[0], "Manage"), modals["ephemeralAction"]))
    await slack.until(lambda: slack.ann.modal)
    pairs.append((await slack.ann.submit({"Name": "x"}), modals["viewSubmission"]))
    for ack, recorded in pairs:
        assert ack.request.keys() == recorded.keys()
    assert ack.request["view"].keys() == recorded["view"].keys()


async def test_sockets_share_envelopes_and_reconnect(slack):
    handlers = [AsyncSocketModeHandler(make_app(slack), slack.app_token) for _ in range(2)]
    for handler in handlers:
        await handler.connect_async()
    await slack.until(lambda: len(slack.connections) == 2)
    await slack.ping()
    assert {(await slack.ann.dm("hi")).connection for _ in range(2)} == {1, 2}
    assert [len(handler.app.heard) for handler in handlers] == [1, 1]
    await slack.disconnect()
    await slack.until(lambda: len(slack.connections) == 2)
    assert (await slack.ann.dm("hi")).connection > 2
    for handler in handlers:
        await handler.close_async()


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ({"text": "😀" * 2001}, "msg_too_long"),
        ({"text": ""}, "no_text"),
        ({"thread": "1.2"}, "invalid_arguments"),
        ({"blocks": [section("x")] * 51}, "invalid_blocks"),
        ({"blocks": [section("")]}, "invalid_blocks"),
        ({"blocks": [section("x", "mrkdwn", emoji=True)]}, "invalid_blocks"),
        ({"blocks": [section("x") | {"block_id": "a"}] * 2}, "invalid_blocks"),
        ({"blocks": [{"type": "invented"}]}, "invalid_blocks"),
        ({"blocks": [actions(button("a"), button("a"))]}, "invalid_blocks"),
        ({"blocks": [actions(menu("checkboxes", *"abcdefghijk"))]}, "invalid_blocks"),
        ({"blocks": [actions(menu("static_select", "x" * 76))]}, "invalid_blocks"),
        ({"blocks": [rich({"type": "text", "text": ""})]}, "invalid_blocks"),
    ],
)
@pytest.mark.filterwarnings("ignore:The top-level `text` argument is missing")
async def test_bad_messages_are_refused_and_recorded(slack, client, content, error):
    assert await error_of(client.chat_postMessage(channel=slack.general.id, **{"text": "x", **content})) == error
    assert len(slack.violations) == 1 and not slack.messages()


@pytest.mark.parametrize(
    ("text", "block", "pings"),
    [
        ("&lt;!channel&gt; @here", section("<!channel> <@U1>"), set()),
        ("<!channel>", section("<@U1> @here", "mrkdwn"), {"channel", "U1", "here"}),
        ("x", section("@here", "mrkdwn", verbatim=True), set()),
        ("x", rich({"type": "text", "text": "<@U1>"}, {"type": "user", "user_id": "U2"}), {"U2"}),
    ],
)
async def test_pings(slack, client, text, block, pings):
    await client.chat_postMessage(channel=slack.general.id, text=text, blocks=[block])
    assert slack.messages()[0].pings == pings


async def test_scopes_tokens_and_channel_state(slack, client):
    dm = (await client.conversations_open(users=slack.ann.id))["channel"]["id"]
    assert (await client.conversations_info(channel=dm))["channel"]["user"] == slack.ann.id
    assert (await client.users_info(user=slack.ann.id, include_locale=True))["user"]["locale"] == "en-US"
    await client.chat_postEphemeral(channel=dm, user=slack.ann.id, text="psst")
    assert len(slack.ann.seen) == 1 and not slack.bob.seen
    slack.scopes, slack.general.archived = {"chat:write"}, True
    assert (await client.auth_test()).headers["x-oauth-scopes"] == "chat:write"
    assert await error_of(client.users_info(user=slack.ann.id)) == "missing_scope"
    assert await error_of(client.auth_test(token="xoxb-wrong")) == "invalid_auth"
    assert await error_of(client.chat_postMessage(channel=slack.general.id, text="x")) == "is_archived"
    assert not slack.violations


async def test_faults_and_rate_limits():
    now = 0
    async with FakeSlack(rate_limits={"chat.postMessage": (2, 10)}, clock=lambda: now) as slack:
        client = AsyncWebClient(slack.bot_token, base_url=slack.api_url)
        slack.fail("chat.postMessage", "is_archived", channel=slack.shared)
        for fault in ({"error": "restricted_action"}, {"status": 503}, {"retry_after": 7}):
            slack.fail("chat.postMessage", **fault)
            with pytest.raises(SlackApiError):
                await client.chat_postMessage(channel=slack.general.id, text="x")
        assert [(call.status, call.error) for call in slack.calls] == [
            (200, "restricted_action"),
            (503, "http_503"),
            (429, "ratelimited"),
        ]
        slack.fail("chat.postMessage", drop=True)
        await client.chat_postMessage(channel=slack.general.id, text="x")
        assert len(slack.messages()) == 2, "the SDK repeats a call whose answer was lost"
        now = 4
        with pytest.raises(SlackApiError) as caught:
            await client.chat_postMessage(channel=slack.general.id, text="x")
        assert caught.value.response.headers["Retry-After"] == "6"
        now = 10
        assert (await client.chat_postMessage(channel=slack.general.id, text="x"))["ok"]


async def test_replies_come_oldest_first_in_pages_and_to_an_unlisted_app_once_a_minute():
    async with FakeSlack() as slack:
        client, root = AsyncWebClient(slack.bot_token, base_url=slack.api_url), slack.ann.write("Root")
        replies = [slack.bob.write(str(number), thread=root) for number in range(20)]
        thread = {"channel": root.channel, "ts": root.ts}
        pages = await client.conversations_replies(**thread, oldest=replies[1].ts, latest=replies[5].ts, limit=2)
        texts = [[message["text"] for message in page["messages"]] async for page in pages]
        assert texts == [["Root", "2", "3"], ["Root", "4"]]
        slack.is_unlisted = True
        assert len((await client.conversations_replies(**thread))["messages"]) == 1 + 15
        with pytest.raises(SlackApiError, match="ratelimited"):
            await client.conversations_replies(**thread)


async def test_a_download_without_the_token_or_the_scope_gets_the_sign_in_page():
    async with FakeSlack() as slack:
        url = slack.ann.upload("a.log", b"disk full")["url_private_download"]

        async def download(token):
            async with aiohttp.request("GET", url, headers={"Authorization": f"Bearer {token}"}) as response:
                return response.status, response.content_type

        assert (await download(slack.bot_token), await download("none")) == ((200, "text/plain"), (200, "text/html"))
        slack.scopes.remove("files:read")
        assert await download(slack.bot_token) == (200, "text/html")
