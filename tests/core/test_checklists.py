"""Pasted lists keep their ticks and lose their marks."""

import random

import pytest

from taskcard.i18n import words_for
from taskcard.interactions.context import PlatformContext, Sender
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.tasks.identity import Address
from taskcard.views.actions import Action, Verb
from taskcard.views.checklists import read_checklist
from taskcard.views.components import PanelLimits
from tests.core.lists import SCOPE, statuses

ANN = Sender(SCOPE.user, "Ann", SCOPE.conversation)
OPEN = ["- ", "* [ ] ", "- 1. ", "12) ", "(3) ", "1.2\t", "•", "·\xa0\xa0 ", "\uf0b7\t", "\uf0fc\t", "o\t", "§\t"]
OPEN += ["☐ ", "⬜\ufe0f ", "\t◦\t", "> - [ ] ", "a) ", "iv.\t", "\u200b-\u2003[\xa0] ", "[] ", "[ ]", "- - "]
TICKED = ["- [x] ", "1. [X] ", "☑ ", "☑\ufe0f", "✅ ", "\t✓\t", "☒ ", "\uf0fe\t", "• [x]\t", "[x] 1. "]
WHOLE = ["3.5 kg of flour", "-v flag", "[draft] Letter", "#12 is broken", "E. coli test", "A. Smith calls", "x ray"]
WHOLE += ["(c) 2024 notice", "31. 12. uzávěrka", "§ 12 review", "> 5 seats", "[x](https://a.example)", "*.py files"]
WHOLE += ["(555) 123 4567", "+1 for Bob", "--force it", "[]string type", "I. M. Pei", "v. 2 release"]


def read(text):
    return [(entry.subject, entry.is_ticked) for entry in read_checklist(text).entries]


def dispatcher(lists, language="en"):
    return Dispatcher(PlatformContext(lists, SCOPE.platform, words_for(language), PanelLimits(10, 4000)))


@pytest.mark.parametrize("subject", [*WHOLE, "# of seats", "o tom napsat", "Ask:", "**Now**"])
def test_a_subject_that_only_looks_marked_stays_whole(subject):
    assert read(subject) == [(subject, False)]


def test_a_pasted_list_loses_its_marks_and_nothing_else():
    pasted = "\ufeff- [ ] Milk\r\n\r\n  * [x] Eggs\n1. Bread\n2)\tJam\n• Tea\n-\n\u200b\n"
    pasted += "3.5 kg of flour\n-v flag\n[draft] Letter"
    subjects = ["Milk", "Eggs", "Bread", "Jam", "Tea", "3.5 kg of flour", "-v flag", "[draft] Letter"]
    assert read(pasted) == [(subject, subject == "Eggs") for subject in subjects]


def test_any_mix_of_marks_and_line_ends_gives_the_subjects_and_ticks():
    chance = random.Random(1)
    for _ in range(200):
        lines = [(chance.choice(OPEN + TICKED), chance.choice(WHOLE)) for _ in range(8)]
        pasted = "\ufeff" + chance.choice(["\n", "\r\n", "\r", "\n\n", " \u2028", "\v"]).join(map("".join, lines))
        assert read(pasted) == [(subject, mark in TICKED) for mark, subject in lines], pasted


@pytest.mark.parametrize("marks", ["a. b. c.", "A. B. C.", "(i) (ii) (iii)", "I. II. III.", "• o o", "1. a. i."])
def test_letters_and_numerals_in_order_are_marks(marks):
    assert read("\n".join(f"{mark} Milk" for mark in marks.split())) == [("Milk", False)] * 3


def test_headings_and_rules_are_no_tasks():
    layout = ["Party", "=====", "## Before", "---", "* * *", "<!-- tick these -->", "**Food**"]
    checklist = read_checklist("\n".join([*layout, "- Cake", "Drinks:", "- Ask:", "- Tea", "-", "Call Bob"]))
    assert [entry.subject for entry in checklist.entries] == ["Cake", "Ask:", "Tea", "Call Bob"]
    assert checklist.passed_over == [*layout, "Drinks:"]
    assert read("Milk\n---\nEggs") == [("Milk", False), ("Eggs", False)]


@pytest.mark.parametrize(
    ("language", "receipt"),
    [
        ("en", "Added 2 tasks: #1, #2. Ticked, so already done: #1. Passed over as a heading or rule: “## A”, “---”."),
        (
            "cs",
            "Přidány 2 úkoly: #1, #2. Zaškrtnuto, a tedy už hotovo: #1. "
            "Vynecháno jako nadpis nebo čára: „## A“, „---“.",
        ),
    ],
)
async def test_the_receipt_says_what_became_of_each_line(lists, tasks, language, receipt):
    answer = await dispatcher(lists, language).command(ANN, "add ## A\n- [x] Hall\n---\n- [ ] Pay", private=True)
    assert (answer.text, await statuses(tasks)) == (receipt, {1: "completed", 2: "pending"})


async def test_a_list_that_is_all_ticked_is_added_from_each_form(lists, tasks):
    forms = dispatcher(lists)
    await forms.add(ANN, "☑ Pay\n☑ Book", "")
    panel = await forms.submit(ANN, Action(Verb.ADD, (await lists.read(Address(SCOPE))).id).data, "- [x] Cook")
    assert "Ticked, so already done: #3." in repr(panel)
    assert await statuses(tasks) == dict.fromkeys([1, 2, 3], "completed")


@pytest.mark.parametrize(
    ("pasted", "reason"),
    [
        ("- Milk\n\n- " + "long " * 50, "because of line 3, “long long"),
        ("Milk\nEg\x07gs", "line 2"),
        ("## Before\n---", "There is no task in that. Passed over"),
    ],
)
async def test_a_refused_paste_says_where_and_adds_nothing(lists, tasks, pasted, reason):
    answer = await dispatcher(lists).add(ANN, pasted, "")
    assert answer.refused and reason in answer.text
    assert await statuses(tasks) == {}
