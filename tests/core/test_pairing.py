"""The one-time code of `taskcard init`, as people in a chat meet it."""

from dataclasses import replace

import pytest

from taskcard import Scope, SetupError
from taskcard.access.allow import Admission, AllowList, entry_of
from taskcard.access.pairing import CODE_SECONDS, GUESSES_A_MINUTE, Pairing
from taskcard.i18n import words_for
from taskcard.interactions.context import PlatformContext, Sender
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.tasks.identity import Address
from taskcard.views.components import PanelLimits


class Bot:
    def __init__(self, lists, allow="", deny="", platform="telegram", language="en"):
        self.kept, self.lists = [], lists
        self.pairing = Pairing("telegram", lists.now(), self.keep, inviter="1")
        self.code = self.pairing.code
        self.allow = replace(AllowList.parse(allow).without(AllowList.parse(deny)), pairing=self.pairing)
        context = PlatformContext(lists, platform, words_for(language), PanelLimits(5, 3000), allow=self.allow)
        self.dispatcher = Dispatcher(context)

    def keep(self, scope):
        if self.kept is None:
            raise SetupError("The disk is full.")
        self.kept.append(scope.user)

    async def hears(self, text, user="1"):
        return (await self.dispatcher.message(Sender(user, "Ann", user), text, in_public=False)).text

    async def subjects(self):
        return [task.subject for task in (await self.lists.read(Address(scope_of("1")))).tasks.values()]


def scope_of(user):
    return Scope("telegram", user, user)


@pytest.mark.parametrize("typed", [str, str.lower, " `{}`\r\n".format, lambda code: " ".join(code.replace("-", ""))])
async def test_the_code_names_its_sender_and_nobody_after_them(lists, typed):
    bot = Bot(lists)
    assert "Welcome" in await bot.hears(typed(bot.code))
    assert "not allowed" in await bot.hears(bot.code, "2")
    assert (bot.kept, [bot.allow.admission(scope_of(user)) for user in "12"]) == (["1"], [Admission.NAMED, None])


async def test_it_works_as_a_command_and_in_czech(lists):
    bot = Bot(lists, language="cs")
    assert "Vítejte" in (await bot.dispatcher.command(Sender("1", "Ann", "1"), bot.code, private=True)).text
    assert (await bot.subjects())[0] == "Připojit bota"


async def test_it_expires_and_is_for_one_platform(lists, clock):
    bot, elsewhere = Bot(lists), Bot(lists, platform="discord")
    assert "not allowed" in await elsewhere.hears(elsewhere.code)
    clock.advance(seconds=CODE_SECONDS)
    assert "not allowed" in await bot.hears(bot.code) and bot.kept == elsewhere.kept == []


async def test_wrong_guesses_hold_up_only_the_guesser(lists):
    bot = Bot(lists)
    for _ in range(GUESSES_A_MINUTE):
        assert "not the code" in await bot.hears("AAA-AAA-AAA", "2")
    assert "too many tries" in await bot.hears(bot.code, "2")
    assert "Welcome" in await bot.hears(bot.code)


async def test_the_deny_list_wins_and_the_code_is_not_spent(lists):
    bot = Bot(lists, deny="telegram:1")
    assert await bot.hears(bot.code) == "You are not allowed to use this bot."
    assert not bot.allow.accepts_invitation(scope_of("1"), (), lists.now())
    assert "Welcome" in await bot.hears(bot.code, "2")


async def test_an_admission_that_cannot_be_kept_does_not_happen(lists):
    bot = Bot(lists)
    bot.kept = None
    assert "went wrong" in await bot.hears(bot.code) and bot.allow.admission(scope_of("1")) is None
    bot.kept = []
    assert "Welcome" in await bot.hears(bot.code)


async def test_someone_admitted_works_as_usual_and_keeps_their_list(lists):
    bot = Bot(lists, allow="telegram:*")
    await bot.dispatcher.command(Sender("1", "Ann", "1"), "add Butter", private=True)
    assert "No model is set" in await bot.hears("summarise")
    assert "Welcome" in await bot.hears(bot.code) and await bot.subjects() == ["Butter"]
    assert bot.allow.admission(scope_of("1")) is Admission.NAMED


def test_an_odd_id_stays_one_entry():
    user = "@a,b;${home}*%41:example.org"
    assert AllowList.parse(entry_of(Scope("matrix", user, "-"))).entries == {("matrix", user)}
