"""An agent that follows a script. Its work is pretence, but it reaches its list only through the five tools."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from typing import Any

from taskcard.i18n import Words, words_for
from taskcard.turns.agent import Turn
from taskcard_web.demo.script import Step, release_steps

# A step lasts this many beats, and after each the agent hears what people changed.
STEP_BEATS = 14
DELEGATED_BEATS = 8
BEAT_SECONDS = 0.4
WORD_SECONDS = 0.03
REACTIONS_AT_ONCE = 5
SUBAGENT = "explore"

Pause = Callable[[float], Awaitable[None]]
Task = dict[str, Any]  # as TaskList gives it


class DemoAgent:
    def __init__(self, words: Words, pause: Pause = asyncio.sleep) -> None:
        self._words, self._pause = words_for(words.language, "taskcard_web"), pause

    async def run(self, turn: Turn) -> str:
        return await _Performance(turn, self._words, self._pause).play()


class _Performance:
    def __init__(self, turn: Turn, words: Words, pause: Pause) -> None:
        self._turn, self._tasks, self._words, self._pause = turn, turn.tasks, words, pause
        self._steps = release_steps(words)
        memory = json.loads(turn.history or "{}")
        # The list as the agent last saw it. Whatever differs from it, a person changed.
        self._known: dict[str, Task] = memory.get("known", {})
        self._script: dict[str, int] = memory.get("script", {})  # from a task's id to its step
        self._said = ""

    async def play(self) -> str:
        await self._tasks.begin_turn()
        await self._look()
        if self._turn.text and not any(task["id"] in self._script for task in self._open()):
            await self._task_list()
        elif self._turn.text:
            await self._admit_being_a_script()
        while task := self._next():
            await self._work_on(task["id"])
        if held := [_named(task) for task in self._open() if task.get("held")]:
            waiting = self._words.say(
                "All that is left waits for you. Release {tasks} and press **Continue**.", tasks=", ".join(held)
            )
            await self._speak(waiting)
        else:
            await self._speak(
                self._words.say(
                    "Nothing is left to do, so the card has gone. Write anything to play this again, "
                    "or run `taskcard serve` with `TASKCARD_MODEL` set for a real agent."
                )
            )
        await self._tasks.assistant_message(final=True)
        return self._said

    async def _task_list(self) -> None:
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
        result = await self._tasks.call("TaskCreate", {"tasks": batch})
        if result.is_error:
            return await self._speak(_literal(result.data["error"]))
        created = result.data["tasks"]
        self._script = {task["id"]: number for number, task in enumerate(created)}
        self._known |= {task["id"]: task for task in created}
        await self._look()
        return await self._speak(
            self._words.say(
                "My plan is on the card. Try **Hold** on #{id} while I work, or **Manage** to add or delete a task.",
                id=created[-1]["id"],
            )
        )

    async def _work_on(self, task_id: str) -> None:
        step = self._steps[self._script[task_id]] if task_id in self._script else None
        if not await self._set_status(task_id, "in_progress"):
            return
        finished = await (self._delegate(task_id, step) if step and step.delegated else self._toil(task_id, STEP_BEATS))
        name = _named(self._known[task_id]) if finished else ""
        if finished and await self._set_status(task_id, "completed"):
            await self._speak(step.outcome if step else self._words.say("I pretended to do {task}.", task=name))

    async def _delegate(self, task_id: str, step: Step) -> bool:
        subagent = await self._turn.subagent(SUBAGENT)
        await subagent.begin_turn()
        batch = [{"subject": subject, "description": subject} for subject in step.delegated]
        finished = True
        for task in (await subagent.call("TaskCreate", {"tasks": batch})).data["tasks"]:
            await subagent.call("TaskUpdate", {"taskId": task["id"], "status": "in_progress"})
            finished = await self._toil(task_id, DELEGATED_BEATS)
            await subagent.call("TaskUpdate", {"taskId": task["id"], "status": "completed" if finished else "pending"})
            if not finished:
                break
        await subagent.end_turn()
        return finished

    async def _toil(self, task_id: str, beats: int) -> bool:
        """Returns whether the task is still the agent's to finish."""
        for _ in range(beats):
            await self._pause(BEAT_SECONDS)
            if await self._tasks.assistant_message():
                await self._look()
            if await self._turn.new_text():
                await self._remember()
                await self._admit_being_a_script()
            if self._known.get(task_id, {}).get("status") != "in_progress":
                return False
        return True

    async def _set_status(self, task_id: str, status: str) -> bool:
        result = await self._tasks.call("TaskUpdate", {"taskId": task_id, "status": status})
        if not result.is_error:
            self._known[task_id]["status"] = status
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
        reactions = [self._reaction(known.get(task_id), seen.get(task_id)) for task_id in known | seen]
        for reaction in list(filter(None, reactions))[:REACTIONS_AT_ONCE]:
            await self._speak(f"> {reaction}")

    def _reaction(self, before: Task | None, after: Task | None) -> str | None:
        say, task = self._words.say, _named(after or before or {})
        if before is None:
            return say("You added {task}. I will get to it.", task=task)
        if after is None:  # completed tasks also go by themselves, in time
            return say("You deleted {task}, so I am dropping it.", task=task) if _is_open(before) else None
        if after.get("held") and not before.get("held"):
            return say("You put {task} on hold, so I will leave it alone.", task=task)
        if _is_open(before) and not _is_open(after):
            return say("You marked {task} as done. Thank you!", task=task)
        if before.get("held") and not after.get("held"):
            return say("You released {task}, so it is back in my plan.", task=task)
        if any(before[field] != after[field] for field in ("subject", "status")):
            return say("You changed {task}. Noted.", task=task)
        return None

    def _open(self) -> list[Task]:
        return list(filter(_is_open, self._known.values()))

    def _next(self) -> Task | None:
        ready = [task for task in self._open() if not task.get("held") and not task["blockedBy"]]
        return min(ready, key=lambda task: task["status"] != "in_progress", default=None)

    async def _admit_being_a_script(self) -> None:
        await self._speak(
            self._words.say("Being a script, I cannot read your message. I do follow what you do to the card.")
        )

    async def _remember(self) -> None:
        await self._turn.save(json.dumps({"known": self._known, "script": self._script}))

    async def _speak(self, paragraph: str) -> None:
        for word in re.findall(r"\s*\S+", f"\n\n{paragraph}" if self._said else paragraph):
            self._said += word
            await self._turn.draft(self._said)
            await self._pause(WORD_SECONDS)


def _is_open(task: Task) -> bool:
    return bool(task["status"] != "completed")


def _named(task: Task) -> str:
    return f"#{task['id']} ({_literal(task['subject'])})"


def _literal(text: str) -> str:
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)
