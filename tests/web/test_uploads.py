"""Files that come with a message."""

import asyncio
import io
import json

import aiohttp
import pytest

from taskcard.turns.files import MOST_BYTES
from tests.web.hosting import HOME, PATIENCE_SECONDS

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)
LIMITS = "A message may have 10 files, of 20 MiB in all."
PART = '--b\r\nContent-Disposition: form-data; name="files"; filename="a.txt"\r\n\r\nx\r\n'


async def upload(client, text, files):
    form = aiohttp.FormData({"text": text}, quote_fields=False)
    for name, data in files.items():
        form.add_field("files", io.BytesIO(data), filename=name)
    response = await client.request("POST", "/api/upload", params={"c": HOME}, data=form)
    return response.status, json.loads(response.body).get("text")


async def status_before_the_end(web, headers, length, start=""):
    reader, writer = await asyncio.open_connection("127.0.0.1", web.port)
    headers = headers | {
        "Host": "localhost",
        "Content-Type": "multipart/form-data; boundary=b",
        "Content-Length": length,
    }
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    writer.write(f"POST /api/upload?c={HOME} HTTP/1.1\r\n{head}\r\n{start}".encode())
    try:
        return int((await asyncio.wait_for(reader.readline(), PATIENCE_SECONDS)).split()[1])
    finally:
        writer.close()
        await writer.wait_closed()


async def test_the_agent_gets_the_text_and_the_files_and_what_it_cannot_take_is_named(web, ann):
    log = b"line\n" * 400_000  # more than any other request may have
    status, text = await upload(ann, "Why?\r\nLook", {"příliš <b>.log": log, "shot.png": PNG, "a.bin": b"\0\1"})
    assert (status, text) == (200, "I could not read a.bin (the agent cannot take that kind).")
    turn = await web.agent.turn()
    assert turn.text.endswith("Why?\nLook")
    assert {f.name: await turn.read_file(f.id) for f in await turn.new_files()} == {
        "příliš <b>.log": log,
        "shot.png": PNG,
    }
    assert "📎 příliš &lt;b&gt;.log" in (await ann.get("/", c=HOME)).body


@pytest.mark.parametrize(
    ("text", "sizes", "refusal"),
    [
        ("Look", [1] * 11, LIMITS),
        ("Look", [MOST_BYTES, 1], LIMITS),
        ("x" * (2**20 + 1), [1], "That is too long, so nothing changed."),
        (" /Tasks add Milk", [1], "A command takes no files. Remove them first."),
    ],
    ids=["count", "size", "text", "command"],
)
async def test_a_refused_message_stores_nothing(web, ann, text, sizes, refusal):
    assert await upload(ann, text, {f"{n}.txt": b"x" * size for n, size in enumerate(sizes)}) == (422, refusal)
    assert await web.plan() is None


async def test_a_refusal_does_not_wait_for_the_body(web, ann):
    assert await status_before_the_end(web, {}, 10**6) == 401
    assert await status_before_the_end(web, {"Cookie": ann.headers["Cookie"]}, 10**6) == 403
    assert await status_before_the_end(web, ann.headers, 10**9) == 413
    assert await status_before_the_end(web, ann.headers, 10**6, PART * 12) == 422


@pytest.mark.slow
async def test_a_checklist_pasted_into_the_add_form_keeps_its_ticks(web, ann):
    response = await ann.post("add", {"text": "## Release\r\n- [x] Test\r\n- [ ] Ship"})
    assert "Passed over" in response.body
    assert [(t.subject, t.is_open) for t in (await web.plan()).tasks.values()] == [("Test", False), ("Ship", True)]
