"""The card in someone's own Bolt app."""

import re
from contextlib import asynccontextmanager

import pytest
from slack_bolt import App, BoltResponse
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from taskcard.errors import SetupError
from taskcard_slack import attach, modals
from tests.contract.acts import SECRET, in_background, secret_task
from tests.contract.recipes import documented_example
from tests.core.lists import create


@pytest.fixture
def slack(workspace):
    workspace.commands = None  # the app's own manifest may name any
    return workspace


def new_app(slack, token=None):
    return AsyncApp(client=AsyncWebClient(token or slack.bot_token, slack.api_url), signing_secret="unused")


@asynccontextmanager
async def host(slack, app):
    """Its listeners take everything, and record it."""
    seen = []

    async def record(ack, body):
        seen.append(body)
        await ack()

    everything = re.compile("")
    for listen in (app.event, app.action, app.command, app.view):
        listen(everything)(record)
    socket = AsyncSocketModeHandler(app, slack.app_token)
    await socket.connect_async()
    try:
        yield seen
    finally:
        await socket.close_async()


def kinds(seen):
    """Without `message` events, which each change of a card causes too."""
    named = [body.get("command") or body.get("event", body)["type"] for body in seen]
    return [kind for kind in named if kind != "message"]


@pytest.mark.parametrize("name", ["slack_async_bot.py", "released_slack.py"])
@pytest.mark.slow
async def test_the_recipe_runs(slack, tmp_path, monkeypatch, name):
    slack.subscriptions, ann = {"app_mention"}, slack.ann
    async with in_background(documented_example(name, tmp_path, monkeypatch)["main"](new_app(slack), slack.app_token)):
        asked = await ann.mention("Plan a release")
        [card] = await slack.until(slack.pinned)
        assert (card.thread_ts, card.visible_text.startswith("Tasks · ann ·")) == (asked.message.ts, True)
        await ann.click(card, "Done 2")
        await slack.until(lambda: "1 of 2 done" in card.visible_text)
        await ann.command("/tasks done 1")
        await slack.until(lambda: card.deleted)


async def test_all_that_is_not_ours_is_left_to_the_app(slack, service):
    app, ann = new_app(slack), slack.ann
    retry_handlers = list(app.client.retry_handlers)
    button = {"type": "button", "text": {"type": "plain_text", "text": "Vote"}, "action_id": "vote"}
    async with attach(app, service, command="todo"), host(slack, app) as seen:
        await ann.mention("todo add Milk")
        await ann.dm("Hello")
        await ann.command("/tasks add Milk")
        await app.client.chat_postMessage(
            channel="C0GENERAL", text="Poll", blocks=[{"type": "actions", "elements": [button]}]
        )
        await ann.click(slack.bot_messages()[0], "Vote")
        await slack.until(lambda: len(kinds(seen)) == 3)
    assert sorted(kinds(seen)) == ["/tasks", "app_mention", "block_actions"]
    assert "Hello" in [body["event"].get("text") for body in seen if "event" in body]
    assert (len(slack.history), app.client.retry_handlers) == (1, retry_handlers)


@pytest.mark.slow
async def test_the_command_the_panel_and_forms_are_kept_from_the_app_until_the_block_ends(slack, service):
    app, ann = new_app(slack), slack.ann
    async with host(slack, app) as seen:
        async with attach(app, service, command="/Todo", language="cs", pin=False) as cards:
            await ann.command("/release")
            await create(cards.tasks_for(seen[0]), secret_task("Test"))
            [card] = await slack.until(slack.bot_messages)
            await ann.click(card, "Spravovat")
            await slack.until(lambda: ann.modal and SECRET in ann.modal.visible_text)
            await ann.click(None, "Přidat")
            await slack.until(lambda: "submit" in ann.modal.args)
            await ann.submit({modals.FIELD: "Ship"})
            await slack.until(lambda: "Ship" in card.visible_text)
            await ann.command("/todo done 2")
            await slack.until(lambda: "hotovo 1 z 2" in card.visible_text)
        assert (kinds(seen), card.pinned) == (["/release"], False)
        await ann.command("/todo")
        assert kinds(seen) == ["/release", "/todo"]


async def test_the_apps_earlier_middleware_and_the_allow_list_both_apply(slack, service):
    app = new_app(slack)

    @app.use
    async def gate(body, next):
        return BoltResponse(status=200) if body.get("user_id") == slack.ann.id else await next()

    async with attach(app, service, allow=f"slack:{slack.ann.id}"), host(slack, app):
        for person in (slack.ann, slack.bob):
            await person.command("/tasks help")
    assert (slack.ann.seen, "not allowed" in slack.bob.seen[-1].visible_text) == ([], True)


async def test_what_it_cannot_work_with_is_refused_plainly(slack, service):
    async def authorize():
        pass

    for app, kind, says in [
        (App(token="xoxb-unused", signing_secret="unused", token_verification_enabled=False), TypeError, "sync"),
        (AsyncApp(authorize=authorize, signing_secret="unused"), SetupError, "one workspace"),
        (new_app(slack, "xoxb-wrong"), SetupError, "invalid_auth"),
    ]:
        with pytest.raises(kind, match=says):
            async with attach(app, service):
                pass
    async with attach(new_app(slack), service) as cards:
        with pytest.raises(ValueError, match="person's message"):
            cards.tasks_for({"event": {"type": "reaction_added", "user": slack.ann.id}})


async def test_a_question_is_answered_by_its_button_and_words_stay_the_apps(slack, service):
    app, ann = new_app(slack), slack.ann
    async with attach(app, service) as cards, host(slack, app) as seen:
        await ann.dm("Ship it")
        await slack.until(lambda: seen)
        async with in_background(cards.tasks_for(seen[0]).ask("Where?", options=["EU", "US"])) as answer:
            [question] = await slack.until(lambda: slack.bot_messages(ann.dm_channel))
            await ann.dm("EU")
            await ann.click(question, "US")
            assert await answer == "US"
    assert "EU" in [body["event"].get("text") for body in seen if "event" in body]
