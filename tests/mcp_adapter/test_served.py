"""From the chat to an outside agent and back, through `taskcard serve` and Telegram's emulator."""

import asyncio
import re

import pytest

from tests.fakes.serving import Serving
from tests.fakes.telegram import FakeTelegram
from tests.mcp_adapter.claude import ClaudeCode
from tests.mcp_adapter.outside import TASKCARD, UNSEEN, call, http_client, plan_of, run

pytestmark = pytest.mark.slow


async def test_an_outside_agent_is_connected_steered_and_disconnected_from_the_chat(tmp_path):
    settings = {"TASKCARD_ALLOW": "telegram:*", "TASKCARD_ENDPOINTS": "mcp"}
    async with FakeTelegram() as telegram, Serving(tmp_path, telegram.env | settings) as server:
        await server.ready()
        assert [(await server.get(path)).status for path in ("/", "/metrics", "/mcp")] == [404, 404, 401]
        ann = telegram.user("Ann")

        def said():
            return [message.text for message in ann.chat.messages if message.from_bot and not message.service]

        def calls_for_ann():
            return [message for message in ann.chat.messages if message.from_bot and ann.id in message.mentioned]

        await ann.send("/tasks connect")
        [token] = await server.until(lambda: re.findall(r"tc_[0-9a-f]{48}", "\n".join(said())))
        claude = ClaudeCode(server, token, tmp_path)

        async with http_client(server.url, token) as client:
            await claude.hook("UserPromptSubmit")
            await call(client, "TaskCreate", plan_of("Test", "Deploy"))
            [card] = await server.until(lambda: ann.chat.pinned)
            await ann.press(card, "Hold 2")
            await ann.send("Wait for my go")
            await server.until(lambda: UNSEEN in card.text)
            await call(client, "TaskUpdate", {"taskId": "1", "status": "completed"})

            async def message_arrives():
                return "Wait for my go" in (await claude.context("PostToolBatch") or "")

            await server.until(message_arrives)

            # Only held work is left: the agent may stop, and Ann is called once.
            for again in (False, True, True):
                assert await claude.hook("Stop", stop_hook_active=again) == {}
            await server.until(lambda: calls_for_ann() and UNSEEN not in card.text and "Stop" not in card.labels)
            assert len(calls_for_ann()) == 1

            await ann.press(card, "Release 2")
            assert "released the hold" in await claude.context("UserPromptSubmit")
            await call(client, "TaskUpdate", {"taskId": "2", "status": "completed"})
            await claude.hook("Stop")
            await server.until(lambda: len(calls_for_ann()) > 1 and not ann.chat.pinned)

        await ann.send("/tasks disconnect")
        await server.until(lambda: any("Disconnected" in text for text in said()))
        assert (await server.request("POST", "/mcp", headers={"Authorization": f"Bearer {token}"})).status == 401
        assert await server.terminate() == 0
        _, finished = calls_for_ann()
        assert "\n" not in finished.text
        assert token not in server.log
        assert "Traceback" not in server.log
        assert telegram.violations == []


async def test_a_job_logs_in_and_is_approved_from_its_mention(tmp_path):
    settings = {"TASKCARD_ALLOW": "telegram:*", "TASKCARD_ENDPOINTS": "mcp", "TASKCARD_LANGUAGE": "cs"}
    (job := tmp_path / "job").mkdir()
    async with FakeTelegram() as telegram, Serving(tmp_path, telegram.env | settings) as server:
        await server.ready()
        ann = telegram.user("Ann")

        def said():
            return [message for message in ann.chat.messages if message.from_bot and not message.service]

        await ann.send("/tasks connect")
        [token] = await server.until(lambda: re.findall(r"tc_[0-9a-f]{48}", "\n".join(m.text for m in said())))
        assert (await run(job, TASKCARD, "login", server.url, stdin=token.encode())).status == 0
        step = ["taskcard", "step", "Deploy", "--approve", "--", "touch", "deployed"]
        running = asyncio.create_task(run(job, TASKCARD, "run", "--title", "<b>5.0</b>", "--", *step))

        [mention] = await server.until(lambda: [message for message in said() if ann.id in message.mentioned])
        [card] = await server.until(lambda: ann.chat.pinned)
        assert ("<b>5.0</b>" in card.text, (job / "deployed").exists()) == (True, False)
        await ann.press(mention, "Schválit 1")

        assert ((await running).status, (job / "deployed").exists()) == (0, True)
        await server.until(lambda: not ann.chat.pinned and said()[-1].text == "✅ <b>5.0</b>: hotovo.")
        assert not said()[-1].mentioned
        assert telegram.violations == []
        assert "Traceback" not in server.log
