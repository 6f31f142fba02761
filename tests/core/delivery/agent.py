"""A scripted agent whose history is the record of what it heard and what it answered."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass

from taskcard.access.permissions import Approval
from taskcard.api import session_of
from taskcard.service.tool_gate import ToolCall, ToolGate
from taskcard.tasks.refusal import Refusal
from taskcard.turns.agent import Suspension, TurnFailed
from tests.core.delivery.approvals import Approvals
from tests.core.delivery.servers import SERVER
from tests.core.lists import task


@dataclass(frozen=True)
class Answer:
    name: str
    parts: list
    server: object
    at: float

    @property
    def markdown(self):
        return "\n\n".join(self.parts)


class ScriptedAgent:
    def __init__(self, rng):
        self.rng, self.answers, self.is_calm = rng, {}, False
        self.approvals = Approvals()

    async def run(self, turn):
        rng, history = self.rng, json.loads(turn.history or "[]")
        gate = ToolGate(session_of(turn.tasks))
        if turn.suspended:
            for tool in json.loads(turn.suspended) * rng.choice([1, 1, 2]):  # a careless agent tries again
                await asyncio.sleep(rng.uniform(0, rng.choice([0.05, 2])))
                await self._attempt(gate, self.approvals.calls[tool])
            history += _messages(await turn.new_text())
        else:
            await turn.tasks.begin_turn()
        history += _messages(turn.text)
        for _ in range(0 if self.is_calm else rng.randint(0, 3)):
            await asyncio.sleep(rng.uniform(0, rng.choice([0.05, 1, 1, 8])))
            if rng.random() < 0.1:
                raise TurnFailed("The model failed.")
            if rng.random() < 0.5:
                await turn.save(json.dumps(history))
                await turn.tasks.call("TaskCreate", {"tasks": [task(f"Step {rng.random()}")]})
            history += _messages(await turn.new_text())
            if rng.random() < 0.5 and (waiting := await self._act(turn, gate, history)):
                turn.save_at_end(json.dumps(history))
                return Suspension(waiting, json.dumps([request.tool for request in waiting]))
        name = f"answer-{len(self.answers)}"
        parts = [f"{name} part {number}" for number in range(rng.choice([1, 1, 1, 2, 3, 5, 7]))]
        answer = self.answers[name] = Answer(name, parts, SERVER.get(), asyncio.get_running_loop().time())
        turn.save_at_end(json.dumps([*history, name]))
        return answer.markdown

    async def _act(self, turn, gate, history):
        """One message of the model, with acting calls. Returns the requests that they need."""
        rng, (mark, _) = self.rng, await gate.before_request(None)
        calls = [self.approvals.decide(turn.scope, rng.random() < 0.3, history, mark) for _ in range(rng.randint(1, 2))]
        await asyncio.sleep(rng.uniform(0, rng.choice([0.05, 0.05, 3])))
        return [request for call in calls if (request := await self._attempt(gate, call))]

    async def _attempt(self, gate, call):
        wanted = ToolCall(call.tool, "{}", Approval.AUTO if call.is_auto else Approval.ASK)
        with suppress(Refusal):
            if request := await self.approvals.attempt(call, gate.check(wanted, call.mark, call.request_id)):
                call.request_id, call.is_auto = request.id, False
                return request
        return None


def _messages(text):
    return [word for word in (text or "").split() if word.startswith("message-")]
