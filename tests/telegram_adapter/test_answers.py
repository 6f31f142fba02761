"""A request in a group: answers that have no mention, and what a deep link may do."""

from taskcard.access.allow import AllowList
from tests.contract.acts import asking
from tests.contract.telegram_stage import TelegramStage


async def test_an_answer_needs_no_mention(service):
    async with TelegramStage(service) as stage, asking(stage, stage.tasks(stage.ann)) as answer:
        ann, bob, (group, topic) = stage.user(stage.ann), stage.user(stage.bob), stage.place()
        await ann.reply(await bob.send("Lunch?", group, topic=topic), "At one")
        for text in ("@some_user which one?", "/roll", "Prague"):
            await ann.send(text, group, topic=topic)
        assert await answer == "Prague"
        await ann.send("Only chatter", group, topic=topic)
        await stage.handled()
        assert len(stage.messages()) == 1


async def test_someone_who_is_no_longer_allowed_is_not_spoken_to(service):
    allow = AllowList.parse("telegram:1")
    async with TelegramStage(service, allow=allow) as stage, asking(stage, stage.tasks(stage.ann)) as answer:
        group, topic = stage.place()
        await stage.user(stage.ann).send("Prague", group, topic=topic)
        await stage.handled()
        assert (len(stage.messages()), answer.done()) == (1, False)


async def test_a_link_never_answers(service):
    async with TelegramStage(service) as stage, asking(stage, stage.tasks(stage.ann), options=["EU"]) as answer:
        [question] = stage.messages()
        await stage.user(stage.ann).send(f"/start {question.buttons['EU']}")
        await stage.handled()
        assert (stage.messages()[0].buttons, answer.done()) == (question.buttons, False)
