"""Files that people send, and where the token may go."""

import asyncio
import logging

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from taskcard.access.allow import AllowList
from taskcard.interactions import extras
from taskcard_slack.files import file_hosts
from tests.slack_adapter.test_content import prompt_for

PNG = b"\x89PNG\r\n\x1a\n\x00"


def received(prompt):
    return [(file.name, data) for file, data in prompt.files]


def clip(person, has_more=False, **fields):
    transcription = {"status": "complete", "preview": {"content": "Book the hall", "has_more": has_more}}
    fields = {"subtype": "slack_audio", "transcription": transcription} | fields
    return person.upload("clip.m4a", b"\x00sound", "video/mp4", **fields)


@pytest.fixture
async def elsewhere():
    """A loopback server that is not Slack's, and that nothing may ask."""
    requests = []

    async def answer(request):
        requests.append(request.path)
        return web.Response(text="elsewhere")

    async with RawTestServer(answer) as server:
        yield str(server.make_url("/file"))
    assert requests == []


async def test_snippets_images_pdfs_and_web_pages_arrive_whole(stage, slack, ann, caplog):
    caplog.set_level(logging.DEBUG, "taskcard")
    sent = [("a.py", b"x = 1", "text/plain"), ("b.png", PNG, "image/png"), ("c.pdf", b"%PDF-1", "application/pdf")]
    sent.append(("d.html", b"<html>Mine</html>", "text/html"))
    prompt = await prompt_for(stage, ann.mention("", files=[ann.upload(*each) for each in sent]))
    assert (received(prompt), ann.ephemerals) == ([each[:2] for each in sent], [])
    assert len(slack.files.downloads) == 4 and slack.bot_token not in repr(prompt) + caplog.text


async def test_in_a_shared_channel_a_file_is_asked_for_by_its_id(stage, slack, ann):
    files = [ann.upload("a.log", b"disk full"), ann.upload("b.log", b"x", size=2**30)]
    prompt = await prompt_for(stage, ann.mention("Why?", slack.shared, files=files))
    assert (received(prompt), len(slack.files.downloads)) == ([("a shared file", b"disk full")], 1)
    assert "too large" in prompt.context


async def test_nothing_is_fetched_for_somebody_who_may_not_use_the_bot(stage, slack, ann):
    await stage.restart(allow=AllowList.parse("slack:U0BOB"))
    for channel in (slack.general, slack.shared):
        await ann.mention("Read", thread=ann.write("Root", channel), files=[ann.upload("a.log", b"x")])
    await stage.handled()
    assert slack.files.downloads + slack.calls_to("files.info") + slack.calls_to("conversations.replies") == []


async def test_a_clip_is_the_senders_words_only_if_they_recorded_it_for_this_message(stage, slack, ann, bob):
    assert (await prompt_for(stage, ann.dm("", files=[clip(ann)]))).text == "Book the hall"
    for fields in ({"files": [clip(bob)]}, {"attachments": [{"is_share": True, "files": [clip(ann)]}]}):
        prompt = await prompt_for(stage, ann.dm("", **fields))
        assert (prompt.text, "Book the hall" in prompt.context) == ("", True)
    assert slack.files.downloads == []


async def test_a_clip_whose_transcript_is_cut_or_not_ready_loses_nothing(stage, ann):
    whole = ann.upload("t", b"WEBVTT\n\nBook the hall and the band")["url_private"]
    prompt = await prompt_for(stage, ann.dm("", files=[clip(ann, has_more=True, vtt=whole)]))
    assert (prompt.text, received(prompt)) == (
        "Book the hall…",
        [("clip.m4a.vtt", b"WEBVTT\n\nBook the hall and the band")],
    )
    for file in (clip(ann, has_more=True), clip(ann, transcription={"status": "processing"})):
        [(stored, data)] = (await prompt_for(stage, ann.dm("", files=[file]))).files
        assert (stored.kind, stored.media_type, data) == ("voice", "audio/mp4", b"\x00sound")


async def test_what_no_bot_can_read_is_named_and_the_rest_goes_through(stage, ann, elsewhere):
    files = [
        {"id": "F1", "mode": "hidden_by_limit"},
        {"id": "F2", "name": "Budget", "mode": "external", "is_external": True, "url_private": elsewhere},
        ann.upload("Canvas", b"<html>", "application/vnd.slack-docs"),
        ann.upload("a.log", b"fine"),
    ]
    prompt = await prompt_for(stage, ann.mention("Read", files=files))
    assert received(prompt) == [("a.log", b"fine")] and f"[file: Budget] {elsewhere}" in prompt.context
    assert "a hidden or deleted file, Budget, Canvas" in ann.ephemerals[0].visible_text


@pytest.mark.parametrize("answer", ["page", "redirect", "refusal"])
async def test_without_the_scope_the_words_go_through_and_both_are_told(stage, slack, ann, elsewhere, answer):
    slack.scopes.remove("files:read")
    file = ann.upload("a.html", b"<html>", "text/html")
    if answer == "redirect":
        slack.files.redirects[file["id"]] = elsewhere
    prompt = await prompt_for(stage, ann.mention("Read", slack.shared if answer == "refusal" else None, files=[file]))
    assert (prompt.text, prompt.files, "lacks the right" in prompt.context) == ("Read", (), True)
    assert "taskcard doctor" in ann.ephemerals[0].visible_text


async def test_only_slacks_own_host_is_asked_and_only_so_often(stage, slack, ann, elsewhere):
    moved, target, loop = (ann.upload(name, name.encode()) for name in ("moved", "target", "loop"))
    slack.files.redirects |= {moved["id"]: f"/files-pri/{target['id']}", loop["id"]: loop["url_private"]}
    files = [moved, loop, ann.upload("foreign", b"x", url_private_download=elsewhere)]
    assert received(await prompt_for(stage, ann.mention("Read", files=files))) == [("moved", b"target")]
    assert "loop, foreign (fetching it failed)" in ann.ephemerals[0].visible_text


@pytest.mark.parametrize(
    ("api_url", "host"),
    [
        ("https://slack.com/api/", "https://files.slack.com"),
        ("https://www.slack.com/api/", "https://files.slack.com"),
        ("https://slack-gov.com/api/", "https://files.slack-gov.com"),
        ("https://notslack.com/api/", "https://notslack.com/api/"),
    ],
)
def test_the_file_host_follows_the_api_address(api_url, host):
    assert file_hosts(api_url)[0] == host


async def test_a_file_that_is_larger_than_it_says_is_refused(stage, ann, monkeypatch):
    monkeypatch.setattr(extras, "MOST_BYTES", 100)
    prompt = await prompt_for(stage, ann.dm("Read", files=[ann.upload("a.log", b"x" * 101, size=1)]))
    assert (prompt.files, "too large" in prompt.context) == ((), True)


async def test_a_slow_download_neither_loses_nor_doubles_the_message_nor_stalls_others(stage, slack, ann, bob):
    slack.files.gate.clear()
    message = ann.write("Read", ann.dm_channel, files=[ann.upload("a.log", b"slow")])
    first = asyncio.create_task(slack.events.announce(message))
    await slack.until(lambda: slack.files.downloads)
    again = asyncio.create_task(slack.events.announce(message))
    assert (await bob.dm("Hello")).acked and not first.done() and not again.done()
    slack.files.gate.set()
    assert (await first).acked and (await again).acked
    assert [received(prompt) for prompt in stage.turns.prompts] == [[], [("a.log", b"slow")]]
    assert len(slack.files.downloads) == 1


async def test_a_download_that_never_ends_is_given_up(stage, slack, ann, monkeypatch):
    monkeypatch.setattr(extras, "FETCH_SECONDS", 0.1)
    slack.files.gate.clear()
    prompt = await prompt_for(stage, ann.dm("Read", files=[ann.upload("a.log", b"slow")]))
    assert (prompt.text, "could not be fetched" in prompt.context) == ("Read", True)
