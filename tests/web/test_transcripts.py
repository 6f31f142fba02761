import pytest

from taskcard.i18n import words_for
from taskcard.interactions.context import PlatformContext, Sender
from taskcard.interactions.dispatcher import MESSAGES_A_MINUTE, Dispatcher
from taskcard.service.lists import open_lists
from taskcard.service.replies import FormattedAnswer, add_answer
from taskcard.service.transcripts import Author, Transcripts
from taskcard.tasks.identity import Address, Person, Scope
from taskcard.turns.messages import TurnRefused
from taskcard.views.components import PanelLimits
from tests.core.lists import PersonAt

ANN = Scope("terminal", "ann", "one")


class Echo:
    def submit(self, change, message):
        if message.text == "too much":
            raise TurnRefused("Not today.")
        add_answer(change, FormattedAnswer(f"You said {message.text}", ()), None)


@pytest.fixture
async def lists(any_database_url):
    ticks = iter(range(10**6))
    async with open_lists(any_database_url, now=lambda: float(next(ticks))) as lists:
        yield lists


@pytest.fixture
def transcripts(lists):
    return Transcripts(lists)


@pytest.fixture
def say(lists, transcripts):
    dispatcher = Dispatcher(PlatformContext(lists, "terminal", words_for(), PanelLimits(5, 2000), turns=Echo()))
    return lambda text, scope=ANN: dispatcher.message(
        Sender(scope.user, "Ann", scope.conversation), text, in_public=False
    )


async def test_messages_come_back_in_order_and_the_limit_keeps_the_latest(transcripts, say):
    await say("  one\n")
    await say("t\x00wo")
    assert [(m.author, m.text) for m in await transcripts.messages(ANN, 3)] == [
        (Author.AGENT, "You said one"),
        (Author.PERSON, "t\ufffdwo"),
        (Author.AGENT, "You said t\ufffdwo"),
    ]


async def test_a_refused_message_leaves_nothing_behind(transcripts, say):
    assert (await say("too much")).text == "Not today."
    assert await transcripts.messages(ANN) == []
    assert await transcripts.conversations("terminal", "ann") == []


async def test_conversations_are_named_by_their_first_message_or_task_latest_first(lists, transcripts, say):
    await say("Plan\nthe trip")
    await PersonAt(lists, Scope("terminal", "ann", "two"), Person("Ann")).add(["Buy milk"])
    await say("Bob's own", Scope("terminal", "bob", "three"))
    assert [c[:2] for c in await transcripts.conversations("terminal", "ann")] == [
        ("two", "Buy milk"),
        ("one", "Plan the trip"),
    ]
    await say("More")
    assert [c.key for c in await transcripts.conversations("terminal", "ann")] == ["one", "two"]


async def test_removing_a_conversation_leaves_its_namesake(lists, transcripts, say):
    bob = Scope("terminal", "bob", ANN.conversation)
    await say("Hello")
    await say("Hello", bob)
    await lists.remove_scope(ANN)
    assert await lists.read(Address(ANN)) is None
    assert len(await transcripts.messages(bob)) == 2


async def test_a_draft_lasts_only_as_long_as_its_turn(transcripts):
    async with transcripts.working(ANN):
        await transcripts.draft(ANN, "So far")
        assert transcripts.draft_of(ANN) == "So far"
    await transcripts.draft(ANN, "Too late")
    assert transcripts.draft_of(ANN) is None


async def test_every_message_past_the_flood_limit_is_refused_and_none_of_them_is_kept(lists, transcripts, say):
    lists.now = lambda: 0.0
    toasts = [await say("Hello") for _ in range(MESSAGES_A_MINUTE + 3)]
    assert [toast.refused and "too fast" in toast.text for toast in toasts[-3:]] == [True] * 3
    assert len(await transcripts.messages(ANN)) == 2 * MESSAGES_A_MINUTE
