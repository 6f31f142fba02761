"""The simulation's own record of acting calls and of what people did about them, and the verdict on both."""

import asyncio
import math
from collections import defaultdict
from dataclasses import dataclass, field

from taskcard.i18n import words_for
from taskcard.store import requests as stored
from taskcard.tasks.requests import Result
from taskcard.views.requests import outcome
from tests.core.delivery.servers import SERVER


def now():
    return asyncio.get_running_loop().time()


@dataclass
class Call:
    tool: str  # no two calls have the same
    who: tuple  # the list's user and conversation
    is_auto: bool
    heard: list  # the messages that the agent had when it decided
    mark: int
    decided_at: float = field(default_factory=now)
    request_id: str | None = None
    answers: list = field(default_factory=list)  # the labels that its user pressed, in order
    tried_by: list = field(default_factory=list)  # servers
    runs: list = field(default_factory=list)  # when each check that let it run began


@dataclass
class Intervention:
    """It took effect between the two moments."""

    message: str | None = None  # or else a hold or a Stop
    sent_at: float = field(default_factory=now)
    stored_by: float = math.inf


class Approvals:
    def __init__(self):
        self.calls, self.interventions = {}, defaultdict(list)

    def decide(self, scope, is_auto, heard, mark):
        call = Call(f"tool_{len(self.calls)}_", (scope.user, scope.conversation), is_auto, list(heard), mark)
        self.calls[call.tool] = call
        return call

    async def attempt(self, call, check):
        """The call runs if the gate returns no request. Returns that request."""
        began = now()
        call.tried_by.append(SERVER.get())
        request = await check
        if request is None:
            call.runs.append(began)
        return request

    def messages(self, chats, call):
        return [each for each in chats.messages(call.who[1], "notify") if call.tool in each.text]

    async def judge(self, world):
        for call in self.calls.values():
            self._check_runs(call)
            request = await world.database.read(lambda c, call=call: stored.get(c, call.request_id or ""))
            if request:
                self._check_decision(call, request)
                self._check_messages(world.chats, call, request)

    def _check_runs(self, call):
        assert len(call.runs) <= 1, f"{call.tool} ran twice"
        for began in call.runs:
            assert call.is_auto or call.answers[:1] == ["Approve"], f"{call.tool} ran without its approval"
            for each in self.interventions[call.who]:
                is_news = each.message not in call.heard if each.message else each.sent_at > call.decided_at
                assert not (is_news and each.stored_by < began), f"{call.tool} ran after {each}"

    def _check_decision(self, call, request):
        assert request.decision, f"{call.tool} still waits"
        if request.decision.result is Result.APPROVED:  # unless its server was lost between the check and the call
            assert call.runs or (request.used and call.tried_by[-1].troubles), f"{call.tool} seems to have run"
        else:
            assert not call.runs, f"{call.tool} ran, and is {request.decision.result}"

    def _check_messages(self, chats, call, request):
        """Only a copy whose send got no answer may still look open, and only where nonces mean nothing."""
        messages = self.messages(chats, call)
        closed = [each for each in messages if not each.buttons]
        shown = outcome(request, request.decision, words_for())
        assert not messages or any(each.text.endswith(shown) for each in closed), f"{call.tool} does not show {shown}"
        assert len(messages) <= 1 or not chats.knows_nonces, f"{call.tool} was asked twice"
        sends = [each for each in chats.requests if each.made in messages]
        lost = [each for each in sends if each.fate.lands or each.sender.troubles]
        assert len(messages) <= len(lost) + 1, f"{call.tool} was asked twice"
