"""A scripted agent whose history is the record of what it heard and what it answered."""

import asyncio
import json
from dataclasses import dataclass

from taskcard.turns.agent import TurnFailed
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

    async def run(self, turn):
        rng, history = self.rng, json.loads(turn.history or "[]")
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
        name = f"answer-{len(self.answers)}"
        parts = [f"{name} part {number}" for number in range(rng.choice([1, 1, 1, 2, 3, 5, 7]))]
        answer = self.answers[name] = Answer(name, parts, SERVER.get(), asyncio.get_running_loop().time())
        turn.save_at_end(json.dumps([*history, name]))
        return answer.markdown


def _messages(text):
    return [word for word in (text or "").split() if word.startswith("message-")]
