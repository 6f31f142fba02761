"""An agent that follows a script. Its work is pretence, but its list and its requests are real."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from typing import Any

from taskcard.access.permissions import Approval
from taskcard.api import session_of
from taskcard.i18n import Words, words_for
from taskcard.service import replies
from taskcard.service.tool_gate import ToolCall, ToolGate
from taskcard.tasks.refusal import Refusal
from taskcard.tasks.requests import Request, Result, question
from taskcard.text import literal_json, one_line, shorten
from taskcard.turns.agent import Suspension, Turn
from taskcard_web.demo.reactions import Task, is_open, literal, named, reaction
from taskcard_web.demo.script import DEPLOY_TOOL, VERSIONS, Step, release_steps

# A step lasts this many beats, and after each the agent hears what people changed.
STEP_BEATS = 8
DELEGATED_BEATS = 4
BEAT_SECONDS = 0.4
WORD_SECONDS = 0.03
REACTIONS_AT_ONCE = 5
VERSION_CHARACTERS = 40
SUBAGENT = "explore"

Pause = Callable[[float], Awaitable[None]]


class DemoAgent:
    def __init__(self, words: Words, pause: Pause = asyncio.sleep) -> None:
        self._words, self._pause = words_for(words.language, "taskcard_web"), pause

    async def run(self, turn: Turn) -> str | Suspension:
        return await _DemoTurn(turn, self._words, self._pause).play()


class _DemoTurn:
    def __init__(self, turn: Turn, words: Words, pause: Pause) -> None:
        self._turn, self._tasks, self._words, self._pause = turn, turn.tasks, words, pause
        self._steps = release_steps(words)
        memory = json.loads(turn.history or "{}")
        # The list as the agent last saw it. Whatever differs from it, a person changed.
        self._known: dict[str, Task] = memory.get("known", {})
        self._script: dict[str, int] = memory.get("script", {})  # from a task's id to its step
        self._failed: list[str] = memory.get("failed", [])  # the tasks that have had their one failure
        self._version: str | None = memory.get("version")
        self._gate = ToolGate(session_of(turn.tasks))
        self._said = ""

    async def play(self) -> str | Suspension:
        await self._tasks.begin_turn()
        await self._look()
        if self._turn.suspended:
            await self._go_on(*json.loads(self._turn.suspended))
        elif self._turn.text and not any(task["id"] in self._script for task in self._open()):
            await self._make_plan()
        elif self._turn.text:
            await self._admit_being_a_script()
        while task := self._next():
            if request := await self._work_on(task["id"]):
                return await self._suspend(task["id"], request)
        if waiting := ", ".join(named(task) for task in self._open() if _needs_person(task)):
            await self._speak(
                self._words.say(
                    "All that is left waits for you: {tasks}. One tap on the card, and I go on.", tasks=waiting
                )
            )
        else:
            await self._speak(
                self._words.say(
                    "Nothing is left to do, so the card has gone. Write anything to play this again, "
                    "or run `taskcard serve` with `TASKCARD_MODEL` set for a real agent."
                )
            )
        await self._tasks.assistant_message(final=True)
        return self._said

    async def _make_plan(self) -> None:
        batch = [
            {
                "subject": step.subject,
                "description": step.description,
                "activeForm": step.active_form,
                "blockedBy": [f"${position}" for position in step.blocked_by],
                "owner": SUBAGENT if step.delegated else None,
            }
            for step in self._steps
        ]
        result = await self._tasks.call("TaskCreate", {"title": self._words.say("Login fix release"), "tasks": batch})
        if result.is_error:
            return await self._speak(literal(result.data["error"]))
        created = result.data["tasks"]
        self._script = {task["id"]: number for number, task in enumerate(created)}
        self._failed, self._version = [], None
        self._known |= {task["id"]: task for task in created}
        await self._look()
        return await self._speak(
            self._words.say(
                "My plan is on the card. Try **Hold** on #{id} while I work, or **Manage** to add or delete a task.",
                id=created[-1]["id"],
            )
        )

    async def _work_on(self, task_id: str) -> Request | None:
        """Returns what a person must answer first, if anything."""
        say, step = self._words.say, self._step(task_id)
        if not await self._update(task_id, status="in_progress"):
            return None
        if step and step.deploys:
            return await self._ask_to_deploy(task_id)
        if step and step.asks_version and self._version is None:
            return question(say("Which version number should this release get?"), list(VERSIONS))
        if step and step.failure and task_id not in self._failed:
            if await self._pretend(task_id, STEP_BEATS):
                self._failed.append(task_id)
                if await self._update(task_id, status="pending", failure=step.failure):
                    await self._speak(say("The build failed. Press **Retry** on the card."))
        elif await (self._delegate(task_id, step) if step and step.delegated else self._pretend(task_id, STEP_BEATS)):
            await self._complete(task_id)
        return None

    async def _complete(self, task_id: str) -> None:
        step, name = self._step(task_id), named(self._known[task_id])
        if await self._update(task_id, status="completed"):
            await self._speak(step.outcome if step else self._words.say("I pretended to do {task}.", task=name))

    async def _ask_to_deploy(self, task_id: str) -> Request | None:
        mark, _ = await self._gate.before_request(None)
        await self._listen()
        await self._look()
        if not self._is_running(task_id):
            return None
        try:
            request = await self._gate.check(self._deploy_call(), mark)
        except Refusal:  # a person spoke meanwhile, so it decides again
            return None
        if request is None:
            await self._deploy(task_id)
        return request

    async def _deploy(self, task_id: str) -> None:
        with self._turn.running(DEPLOY_TOOL):
            finished = await self._pretend(task_id, STEP_BEATS)
        if finished:
            await self._complete(task_id)

    def _deploy_call(self) -> ToolCall:
        arguments = {"environment": "production", "version": self._version or VERSIONS[0]}
        return ToolCall(DEPLOY_TOOL, literal_json(arguments), Approval.ASK)

    async def _suspend(self, task_id: str, request: Request) -> Suspension:
        """What it has said becomes a message first, since a turn that waits has no draft."""
        await self._remember()
        if self._said:
            said = replies.FormattedAnswer(self._said, ())
            await session_of(self._tasks).change(lambda change: replies.add_answer(change, said, None))
            await self._turn.draft("")
        return Suspension([request], json.dumps([task_id, request.id, request.mark, request.tool is None]))

    async def _go_on(self, task_id: str, request_id: str, mark: int, is_question: bool) -> None:
        say, decision = self._words.say, await self._turn.decision(request_id)
        if is_question:
            if decision and decision.result in (Result.ANSWERED, Result.EXPIRED):
                await self._turn.new_text()  # an answer in words is also a message
                self._version = shorten(one_line(decision.text), VERSION_CHARACTERS) or VERSIONS[0]
                await self._remember()
                await self._speak(say("It will be version {version}.", version=literal(self._version)))
            return
        try:
            await self._gate.check(self._deploy_call(), mark, request_id)
        except Refusal:
            await self._listen()
            await self._speak(say("I did not deploy."))
            was_refused = decision and decision.result in (Result.DENIED, Result.EXPIRED)
            if was_refused and self._is_running(task_id) and await self._update(task_id, status="pending"):
                await self._update(task_id, held=True)
        else:
            await self._deploy(task_id)

    async def _delegate(self, task_id: str, step: Step) -> bool:
        subagent = await self._turn.subagent(SUBAGENT)
        await subagent.begin_turn()
        batch = [{"subject": subject, "description": subject} for subject in step.delegated]
        finished = True
        for task in (await subagent.call("TaskCreate", {"tasks": batch})).data["tasks"]:
            await subagent.call("TaskUpdate", {"taskId": task["id"], "status": "in_progress"})
            finished = await self._pretend(task_id, DELEGATED_BEATS)
            await subagent.call("TaskUpdate", {"taskId": task["id"], "status": "completed" if finished else "pending"})
            if not finished:
                break
        await subagent.end_turn()
        return finished

    async def _pretend(self, task_id: str, beats: int) -> bool:
        """Returns whether the task is still the agent's to finish."""
        for _ in range(beats):
            await self._pause(BEAT_SECONDS)
            if await self._tasks.assistant_message():
                await self._look()
            await self._listen()
            if not self._is_running(task_id):
                return False
        return True

    async def _listen(self) -> None:
        if await self._turn.new_text():
            await self._remember()
            await self._admit_being_a_script()

    async def _update(self, task_id: str, **fields: object) -> bool:
        result = await self._tasks.call("TaskUpdate", {"taskId": task_id, **fields})
        if not result.is_error:
            self._known[task_id] |= fields
        await self._look()
        return not result.is_error

    async def _look(self) -> None:
        """Read the list, and answer whatever people did to it."""
        seen: dict[str, Task] = {}
        page: dict[str, Any] = {"nextAfter": None}
        while "nextAfter" in page:
            page = (await self._tasks.call("TaskList", {"after": page["nextAfter"]})).data
            seen |= {task["id"]: task for task in page["tasks"]}
        known, self._known = self._known, seen
        await self._remember()
        reactions = [reaction(known.get(task_id), seen.get(task_id), self._words) for task_id in known | seen]
        for line in list(filter(None, reactions))[:REACTIONS_AT_ONCE]:
            await self._speak(f"> {line}")

    def _step(self, task_id: str) -> Step | None:
        return self._steps[self._script[task_id]] if task_id in self._script else None

    def _is_running(self, task_id: str) -> bool:
        return self._known.get(task_id, {}).get("status") == "in_progress"

    def _open(self) -> list[Task]:
        return list(filter(is_open, self._known.values()))

    def _next(self) -> Task | None:
        ready = [task for task in self._open() if not _needs_person(task) and not task["blockedBy"]]
        return min(ready, key=lambda task: task["status"] != "in_progress", default=None)

    async def _admit_being_a_script(self) -> None:
        await self._speak(
            self._words.say("Being a script, I cannot read your message. I do follow what you do to the card.")
        )

    async def _remember(self) -> None:
        await self._turn.save(
            json.dumps({"known": self._known, "script": self._script, "failed": self._failed, "version": self._version})
        )

    async def _speak(self, paragraph: str) -> None:
        for word in re.findall(r"\s*\S+", f"\n\n{paragraph}" if self._said else paragraph):
            self._said += word
            await self._turn.draft(self._said)
            await self._pause(WORD_SECONDS)


def _needs_person(task: Task) -> bool:
    return bool(task.get("held") or task.get("failure"))
