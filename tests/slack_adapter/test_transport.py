"""Answers, files, messages of our own and the working line, through slack_sdk to the fake."""

import logging
import math

import pytest
from slack_sdk import WebClient
from slack_sdk.web.async_client import AsyncWebClient

from taskcard.delivery import errors
from taskcard.views.components import Mention, TextMessage
from taskcard_slack.client import Api
from taskcard_slack.transport import SlackTransport
from tests.contract.samples import BUTTONS, FILE_TEXT, LINES, LONG_ANSWER, largest_messages
from tests.fakes.slack.text import read, walk

CHANNEL = "T0HOME/C0GENERAL"
THREAD_STATUS, SESSION_STATUS = "assistant.threads.setStatus", "agents.sessions.setStatus"


@pytest.fixture
async def transport(workspace):
    transport = SlackTransport(Api(AsyncWebClient(workspace.bot_token, workspace.api_url)))
    yield transport
    await transport.statuses.close()


@pytest.fixture
async def root(transport):
    return await transport.send_message(CHANNEL, TextMessage("A thread starts here."), "nonce")


@pytest.fixture
def thread(root):
    return f"{CHANNEL}/{root}"


def code_in(message):
    return "\n".join(read(node) for node in walk(message.blocks) if node["type"] == "rich_text_preformatted")


async def test_an_answer_arrives_whole_in_its_thread(workspace, transport, root, thread):
    for part in transport.format_answer(LONG_ANSWER):
        await transport.send_answer(thread, part, root, "nonce")
    _, *parts = workspace.bot_messages()
    assert "\n".join(map(code_in, parts)).splitlines() == LINES
    assert {(part.thread_ts, bool(part.pings), part.args["unfurl_links"]) for part in parts} == {(root, False, False)}


async def test_a_file_arrives_as_it_is_in_its_thread(workspace, transport, root, thread):
    await transport.send_file(thread, "odpověď.md", FILE_TEXT, root, "nonce")
    _, shared = workspace.bot_messages()
    assert (shared.files, shared.thread_ts) == ({"odpověď.md": FILE_TEXT.encode()}, root)


async def test_an_app_installed_without_the_scope_is_told_that_it_may_send_no_file(workspace, transport):
    workspace.scopes.remove("files:write")
    with pytest.raises(errors.NotAllowed):
        await transport.send_file(CHANNEL, "answer.md", "Text", None, "nonce")


@pytest.mark.parametrize(
    ("step", "fault", "kind"),
    [
        ("files.getUploadURLExternal", {"error": "file_uploads_disabled"}, errors.Rejected),
        ("files.getUploadURLExternal", {"retry_after": 3}, errors.RetryAfter),
        ("upload", {"status": 503}, errors.Unavailable),
        ("upload", {"drop": True}, errors.Unavailable),
        ("upload", {"status": 403}, errors.Rejected),
        ("files.completeUploadExternal", {"error": "not_in_channel"}, errors.NotAllowed),
        ("files.completeUploadExternal", {"error": "posting_to_channel_denied"}, errors.NotAllowed),
    ],
)
async def test_an_upload_that_fails_at_any_step_shows_nothing_and_can_be_repeated(
    workspace, transport, step, fault, kind
):
    workspace.fail(step, **fault)
    with pytest.raises(kind):
        await transport.send_file(CHANNEL, "answer.md", "Text", None, "nonce")
    await transport.send_file(CHANNEL, "answer.md", "Text", None, "nonce")
    assert [message.files for message in workspace.messages()] == [{"answer.md": b"Text"}]


async def test_the_largest_message_is_whole_and_loses_its_buttons_in_an_edit(workspace, transport):
    people = [workspace.ann, workspace.bob]
    for message in largest_messages(tuple(Mention(person.id, person.name) for person in people)):
        message_id = await transport.send_message(CHANNEL, message, "nonce")
        sent = workspace.bot_messages()[-1]
        assert code_in(sent) == message.code
        assert (message.text if message.code[0].isascii() else message.text[:50]) in sent.visible_text
        assert (sent.pings, sent.buttons) == ({person.id for person in people}, [button.label for button in BUTTONS])
        await transport.edit_message(CHANNEL, message_id, TextMessage("Approved."))
        assert (sent.visible_text, sent.buttons, sent.pings) == ("Approved.", [], set())


async def test_a_message_for_one_person_shows_where_they_wrote(workspace, transport, root, thread):
    ann = workspace.ann
    assert await transport.send_message(thread, TextMessage("No.", reply_to=root, only_for=ann.id), "a") is None
    reply = await transport.send_message(thread, TextMessage("A reply."), "b")
    await transport.send_message(thread, TextMessage("Nor that.", reply_to=reply, only_for=ann.id), "c")
    assert [(each.visible_text, each.thread_ts) for each in ann.ephemerals] == [("No.", None), ("Nor that.", root)]
    assert not workspace.ever_public("No")


async def test_the_working_line_goes_when_it_is_not_renewed(workspace, transport, thread, monkeypatch):
    await transport.typing(CHANNEL)  # not a thread, so it has no such line
    await transport.typing(thread)
    assert list(workspace.statuses.values()) == ["is working…"]
    monkeypatch.setattr("taskcard_slack.transport.STATUS_SECONDS", 0.2)
    await transport.typing(thread)
    await workspace.until(lambda: len(workspace.calls_to(THREAD_STATUS)) == 3)
    assert sorted(call.args["status"] for call in workspace.calls_to(THREAD_STATUS)) == ["", *["is working…"] * 2]
    assert workspace.calls_to(SESSION_STATUS) == []


@pytest.mark.parametrize("ending", ["expiry", "shutdown"])
async def test_once_the_old_status_is_retired_an_agent_uses_its_successor(
    workspace, transport, thread, monkeypatch, ending
):
    workspace.fail(THREAD_STATUS, "method_deprecated", times=math.inf)
    with pytest.raises(errors.Rejected):
        await transport.typing(thread)
    workspace.is_agent = True
    await transport.typing(thread)
    assert list(workspace.sessions.values()) == ["processing"]
    if ending == "expiry":
        monkeypatch.setattr("taskcard_slack.transport.STATUS_SECONDS", 0.2)
        await transport.typing(thread)
    else:
        await transport.statuses.close()
    await workspace.until(lambda: list(workspace.sessions.values()) == ["active"])
    assert len(workspace.calls_to(THREAD_STATUS)) == 2


@pytest.mark.parametrize("kind", [AsyncWebClient, WebClient])
async def test_someone_elses_client_lends_its_settings_but_not_its_log(workspace, caplog, kind):
    caplog.set_level(logging.DEBUG)
    theirs = kind(workspace.bot_token, workspace.api_url, team_id="T0HOME", logger=logging.getLogger("bot"))
    await SlackTransport(Api(theirs)).send_message(CHANNEL, TextMessage("A private word"), "nonce")
    assert (workspace.calls[-1].args["team_id"], "private word" in caplog.text) == ("T0HOME", False)
