"""Socket Mode, signed events over HTTP, the manifest, and what doctor says."""

import asyncio
import json
import math
import time
from pathlib import Path

import pytest
import yaml
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from slack_sdk.signature import SignatureVerifier

from taskcard.delivery.errors import Unavailable
from taskcard.errors import SetupError
from taskcard.platform import findings_of
from taskcard_slack.connection import SlackConnection
from taskcard_slack.manifest import NEEDED_SCOPES, OPTIONAL_SCOPES, manifest
from tests.contract.acts import RecordedTurns, assert_refused, card, contents, plan, walk
from tests.contract.slack_stage import SlackStage
from tests.core.lists import update

ROOT = Path(__file__).parents[2]


class HttpStage(SlackStage):
    def connect(self):
        slack = self.slack
        return SlackConnection(slack.bot_token, signing_secret=f" {slack.signing_secret}\n", api_url=slack.api_url)

    async def start_platform(self):
        await super().start_platform()
        self.server = RawTestServer(self._receive)
        await self.server.start_server()
        self.slack.deliver_over_http(str(self.server.make_url("/slack/events")))

    async def stop_platform(self):
        await super().stop_platform()
        await self.server.close()

    async def _receive(self, request):
        headers = {name.lower(): value for name, value in request.headers.items()}
        answer = await self.connection.receive(headers, await request.read())
        return web.Response(status=answer.status, text=answer.body, headers={"Content-Type": answer.content_type})


@pytest.fixture
async def over_http(service):
    async with HttpStage(service, turns=RecordedTurns()) as stage:
        yield stage


def signed(body, secret, age=0):
    timestamp = str(int(time.time()) - age)
    signature = SignatureVerifier(secret).generate_signature(timestamp=timestamp, body=body)
    return {"x-slack-request-timestamp": timestamp, "x-slack-signature": signature}


async def examine(workspace, token=None, **ways_in):
    connection = SlackConnection(token or workspace.bot_token, api_url=workspace.api_url, **ways_in)
    findings = await findings_of(connection.examine())
    await connection.close()
    return ["\n".join(finding.text for finding in findings if finding.ok is ok) for ok in (True, False)]


async def test_over_http_messages_commands_clicks_and_forms_work_and_no_socket_opens(over_http):
    stage, slack = over_http, over_http.slack
    assert await slack.verify_url()
    await slack.redeliver(await slack.ann.dm("Hello"))
    tasks = await plan(stage)
    await stage.answer_to(slack.ann, slack.ann.command("/tasks done 3"))
    form = await walk(stage, "Manage", "More 2…", "Rename")
    assert_refused(await stage.submit(stage.ann, form, "x" * 201), "The limit: 200")
    await stage.submit(stage.ann, form, "Opravit žluťoučké & spol.")
    assert "#2 Opravit žluťoučké & spol." in (await card(stage)).text
    assert not (await contents(tasks))[3].is_open
    assert ([prompt.text for prompt in stage.turns.prompts], slack.calls_to("apps.connections.open")) == (["Hello"], [])


async def test_a_request_that_slack_did_not_just_sign_is_refused(over_http):
    slack, receive = over_http.slack, over_http.connection.receive
    event = {"type": "message", "user": slack.ann.id, "channel": slack.ann.dm_channel.id, "ts": "1.1", "text": "Hi"}
    body = json.dumps({"type": "event_callback", "team_id": slack.team_id, "event": event}).encode()
    good = signed(body, slack.signing_secret)
    for headers, sent in [
        ({}, body),
        (signed(body, "another secret"), body),
        (signed(body, slack.signing_secret, age=600), body),
        (good, body.replace(b"Hi", b"Ho")),
        (good, b"\xff"),
        (good | {"x-slack-request-timestamp": "soon"}, body),
        (good | {"x-slack-signature": "é"}, body),
    ]:
        assert (await receive(headers, sent)).status == 401
    assert over_http.turns.prompts == []
    assert (await receive(good, body)).status == 200
    await over_http.handled()
    assert len(over_http.turns.prompts) == 1


@pytest.mark.parametrize("body", [b"{", b"[1]", b"payload=%7B"])
async def test_a_signed_body_that_is_no_payload_is_a_bad_request(over_http, body):
    headers = signed(body, over_http.slack.signing_secret)
    kind = "application/x-www-form-urlencoded" if b"=" in body else "application/json"
    assert (await over_http.connection.receive(headers | {"content-type": kind}, body)).status == 400


async def test_without_a_signing_secret_there_is_no_way_in_over_http(stage):
    assert (await stage.connection.receive(signed(b"{}", "any"), b"{}")).status == 404


@pytest.mark.parametrize("reason", ["refresh_requested", None])
async def test_the_socket_comes_back(stage, slack, reason):
    [before] = slack.connections
    await slack.disconnect(reason)
    await slack.until(lambda: slack.connections not in ([], [before]))
    await stage.say(stage.ann, "Still there?")
    assert [prompt.text for prompt in stage.turns.prompts] == ["Still there?"]


async def test_a_revoked_token_ends_the_listening_with_a_plain_error(stage, slack):
    tasks = await plan(stage)
    slack.fail("*", "token_revoked", times=math.inf)
    await update(tasks, 1, status="completed")
    await asyncio.wait([stage.listening])
    assert isinstance(stage.listening.exception(), SetupError)
    assert "token_revoked" in str(stage.listening.exception()) and not stage.connection.is_listening


async def test_an_outage_at_the_start_passes_and_a_missing_way_in_does_not(stage, slack):
    connection = stage.connect()
    slack.fail("auth.test", status=503)
    with pytest.raises(Unavailable):
        await connection.open(stage.intake)
    await connection.open(stage.intake)
    await connection.close()
    with pytest.raises(SetupError, match=r"SLACK_APP_TOKEN .* SLACK_SIGNING_SECRET"):
        await SlackConnection(slack.bot_token, api_url=slack.api_url).open(stage.intake)


async def test_the_settings_of_an_oauth_app_in_the_environment_change_nothing(stage, monkeypatch, tmp_path):
    for name in ("SLACK_CLIENT_ID", "SLACK_CLIENT_SECRET"):
        monkeypatch.setenv(name, "unrelated")
    monkeypatch.setenv("HOME", str(tmp_path))
    await stage.restart()
    await stage.say(stage.ann, "Hello")
    assert len(stage.turns.prompts) == 1


async def test_doctor_passes_an_app_made_from_the_manifest_and_takes_no_event(workspace):
    good, bad = await examine(workspace, f" {workspace.bot_token}\r\n", app_token=workspace.app_token)
    assert (bad, "every scope" in good, "Socket Mode" in good, workspace.connections) == ("", True, True, [])
    assert "/slack/events" in (await examine(workspace, signing_secret="any"))[0]


async def test_doctor_fails_a_needed_scope_and_notes_an_optional_one(workspace):
    workspace.scopes -= {"chat:write", "pins:write"}
    good, bad = await examine(workspace, app_token=workspace.app_token)
    assert ("chat:write" in bad, "reinstall" in bad, "pins:write" in bad, "pins:write" in good) == (
        True,
        True,
        False,
        True,
    )


async def test_doctor_gives_the_fix_for_files_and_threads_and_still_passes(workspace):
    workspace.scopes -= {"files:read", "channels:history"}
    good, bad = await examine(workspace, app_token=workspace.app_token)
    assert bad == "" and all(text in good for text in ("files:read", "cannot read the thread", "reinstall"))


async def test_doctor_names_the_setting_that_is_wrong(workspace):
    for token in ("xoxb-wrong", workspace.app_token, "xoxb-two\nlines"):
        assert "SLACK_BOT_TOKEN" in (await examine(workspace, token))[1]
    for app_token in ("xapp-wrong", workspace.bot_token, None):
        assert "SLACK_APP_TOKEN" in (await examine(workspace, app_token=app_token))[1]
    workspace.fail("auth.test", status=503)
    assert "did not answer" in (await examine(workspace))[1]


def test_the_manifest_file_is_the_one_that_doctor_prints():
    assert (ROOT / "deploy" / "slack-manifest.yaml").read_text() == manifest()


def test_the_manifest_for_http_names_the_address_wherever_slack_needs_it():
    parsed, url = yaml.safe_load(manifest("https://bot.example.com/")), "https://bot.example.com/slack/events"
    settings, [command] = parsed["settings"], parsed["features"]["slash_commands"]
    assert {
        command["url"],
        settings["event_subscriptions"]["request_url"],
        settings["interactivity"]["request_url"],
    } == {url}
    assert settings["socket_mode_enabled"] is False


def test_the_manual_explains_every_scope():
    page = (ROOT / "docs" / "slack.md").read_text()
    assert [scope for scope in NEEDED_SCOPES | OPTIONAL_SCOPES if f"`{scope}`" not in page] == []
