"""Whether a message is for the bot, and which conversation it belongs to."""

from taskcard.platform import Intake
from taskcard_slack.addresses import Place, is_direct
from taskcard_slack.client import Identity, Json
from taskcard_slack.incoming import has_mention


class Addressing:
    def __init__(self, me: Identity, intake: Intake) -> None:
        self._me = me
        self._intake = intake

    async def is_for_us(self, event: Json, shown_in: Place) -> bool:
        if event["type"] == "app_mention" or is_direct(event):
            return True
        # A mention of the bot also comes as an event of its own, and one of anybody else says whom the reply is for.
        if shown_in.thread is None or has_mention(event.get("text") or ""):
            return False
        if self._is_under_ours(event, shown_in):
            return True
        intake, user = self._intake, event["user"]
        is_theirs = event.get("parent_user_id") == user or await intake.is_on_team(user, shown_in.key)
        return is_theirs and await intake.talks_to_agent(user, shown_in.key)

    async def question_place(self, event: Json, shown_in: Place) -> Place | None:
        """The conversation whose open question this message answers, if any."""
        intake, user = self._intake, event["user"]
        if event["type"] == "message" and not is_direct(event) and has_mention(event.get("text") or ""):
            return None
        if is_direct(event) and not shown_in.thread:
            return None  # it goes to that conversation anyway
        if await intake.awaits_answer(user, shown_in.key):
            return shown_in
        # People answer a question at the top of a channel in a thread under it.
        if self._is_under_ours(event, shown_in) and await intake.awaits_answer(user, shown_in.top.key):
            return None if await intake.talks_to_agent(user, shown_in.key) else shown_in.top
        return None

    async def place(self, event: Json, shown_in: Place) -> Place:
        """A team list at the top of a channel takes what would otherwise start a second agent in a new thread."""
        intake, user, usual = self._intake, event["user"], Place.of_event(self._me.team, event)
        if is_direct(event) or (shown_in.thread and not self._is_under_ours(event, shown_in)):
            return usual
        if not await intake.is_on_team(user, shown_in.top.key):
            return usual
        is_taken = shown_in.thread and (
            await intake.is_on_team(user, shown_in.key) or await intake.talks_to_agent(user, shown_in.key)
        )
        return usual if is_taken else shown_in.top

    def _is_under_ours(self, event: Json, shown_in: Place) -> bool:
        return shown_in.thread is not None and event.get("parent_user_id") == self._me.user
