"""The card in someone's own synchronous Bolt app."""

import asyncio
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIServer, make_server

import pytest
from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_bolt.adapter.wsgi import SlackRequestHandler
from slack_sdk import WebClient

import taskcard
from taskcard_slack import attach, modals
from tests.contract.acts import SECRET, secret_task
from tests.contract.recipes import end_with, running_recipe
from tests.slack_adapter.test_attach import kinds


@pytest.fixture
def slack(workspace):
    workspace.commands = None
    return workspace


class ThreadingServer(ThreadingMixIn, WSGIServer):
    pass


@contextmanager
def over_socket(slack, app):
    with closing(SocketModeHandler(app, slack.app_token, ping_interval=0.2)) as socket:
        socket.connect()
        yield


@contextmanager
def over_http(slack, app):
    with make_server("127.0.0.1", 0, SlackRequestHandler(app), ThreadingServer) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        slack.deliver_over_http(f"http://127.0.0.1:{server.server_port}/slack/events")
        try:
            yield
        finally:
            server.shutdown()


@asynccontextmanager
async def host(slack, database_url, listen, **options):
    """Entered and left in a thread, since the fake needs this one's loop."""

    def enter():
        app = App(client=WebClient(slack.bot_token, slack.api_url), signing_secret=slack.signing_secret, **options)
        cards = stack.enter_context(attach(app, stack.enter_context(taskcard.connect_sync(database_url))))
        stack.enter_context(listen(slack, app))
        return app, cards

    stack = ExitStack()
    try:
        yield await asyncio.to_thread(enter)
    finally:
        await asyncio.to_thread(stack.close)


@pytest.mark.parametrize("listen", [over_socket, over_http])
@pytest.mark.slow
async def test_all_that_is_ours_works_while_every_listener_is_busy(slack, database_url, listen):
    ann, seen, release = slack.ann, [], threading.Event()
    slack.subscriptions = {"app_mention"}
    with ThreadPoolExecutor(1) as only_thread:
        async with host(slack, database_url, listen, listener_executor=only_thread) as (app, cards):

            def record(ack, body):
                ack()
                seen.append(body)
                if body.get("command") == "/release":
                    cards.tasks_for(body).call("TaskCreate", {"tasks": [secret_task("Test"), secret_task("Fix")]})
                    release.wait(60)
                    cards.tasks_for(body).call("TaskUpdate", {"taskId": 3, "subject": "Last change"})
                    seen.append({"type": "returned"})

            for kind in (app.event, app.action, app.command, app.view):
                kind(re.compile(""))(record)
            await ann.mention("tasks add Milk")
            await ann.command("/release")
            [card] = await slack.until(slack.pinned)
            await ann.click(card, "Done 2")
            await ann.click(card, "Manage")
            await slack.until(lambda: ann.modal and SECRET in ann.modal.visible_text)
            await ann.click(None, "Add")
            await slack.until(lambda: "submit" in ann.modal.args)
            await ann.submit({modals.FIELD: "Ship"})
            await ann.command("/tasks done 1")
            await slack.until(lambda: "2 of 3 done" in card.visible_text)
            release.set()
            await asyncio.to_thread(only_thread.submit(print).result)
    assert "Last change" in card.visible_text
    assert kinds(seen) == ["app_mention", "/release", "returned"]


@pytest.mark.usefixtures("hurried")
@pytest.mark.slow
async def test_a_slow_look_at_the_sender_does_not_hold_up_the_apps_own_event(slack, database_url):
    slack.subscriptions, seen = {"app_mention"}, []
    async with host(slack, database_url, over_http) as (app, _):
        app.event("app_mention")(lambda event: seen.append(event))
        lookup = slack.hold("users.info")
        assert (await slack.ann.mention("Hello")).acked
        await slack.until(lambda: seen)
        lookup.set()


@pytest.mark.slow
async def test_the_recipe_stops_and_ends_cleanly(slack, tmp_path):
    slack.subscriptions, ann = {"app_mention"}, slack.ann
    app = f"slack_bolt.App(client=slack_sdk.WebClient({slack.bot_token!r}, {slack.api_url!r}), signing_secret='-')"
    start = f"import slack_bolt, slack_sdk, slack_bot; slack_bot.main({app}, {slack.app_token!r})"
    async with running_recipe(tmp_path, start) as process:
        await slack.until(lambda: slack.connections, 60)
        await ann.mention("Plan a release")
        [card] = await slack.until(slack.pinned)
        await ann.click(card, "Stop")
        await slack.until(lambda: "Stopped." in [each.visible_text for each in slack.bot_messages()])
        await ann.mention("Again", thread=slack.find(card.channel, card.thread_ts))
        await slack.until(lambda: "0 of 4" in card.visible_text and "tc_stop" in str(card.blocks))
        await end_with(process, signal.SIGTERM)
    assert "tc_stop" not in str(card.blocks)
    assert "Error" not in (tmp_path / "stderr").read_text()
