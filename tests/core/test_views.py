"""The card and the panel, before any platform draws them."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskcard.access.allow import OUTSIDER, Admission, AllowList
from taskcard.errors import SetupError
from taskcard.i18n import words_for
from taskcard.interactions.commands import read_command
from taskcard.tasks.identity import Scope
from taskcard.tasks.model import Driver, Status, Task, TaskList, TurnState
from taskcard.tasks.records import Notice
from taskcard.text import utf16_units
from taskcard.views import parsing
from taskcard.views.actions import Action, Origin, Verb, read_action
from taskcard.views.card import CardLimits, card_view
from taskcard.views.components import PanelLimits
from taskcard.views.panel import Panel
from taskcard.views.search import matching
from taskcard.views.status import true_until
from tests.core.lists import SCOPE

ROOMY = CardLimits(50, 20, lambda view: True)
EN = words_for("en")


def plan_of(*tasks, **state):
    return TaskList("0123456789abcd", SCOPE, display_name="Ann", tasks={task.id: task for task in tasks}, **state)


def view_of(plan, room=ROOMY, words=EN, hosting=True):
    return card_view(plan, words, 1000, room, hosting=hosting)


def labels(buttons):
    return [button.label for button in buttons]


def test_the_card_reads_like_this():
    plan = plan_of(
        Task(1, "Run the tests", "x", Status.COMPLETED, "Running", duration=134.2),
        Task(2, "Fix the \u202elogin bug", "x", Status.IN_PROGRESS, "Reading the code", started_at=900),
        Task(3, "Update the changelog", "x", owner="Bob", blocked_by=(1,)),
        Task(4, "Deploy", "x", blocked_by=(1, 2, 3)),
        Task(5, "Announce", "x", held_by="Ann"),
        Task(6, "Rest", "x"),
    )
    view = view_of(plan)
    assert view.heading == "Tasks · Ann · 1 of 6 done"
    assert [row.text for row in view.rows] == [
        "✅ #1 Run the tests · 2m 14s",
        "▶️ #2 Fix the login bug · Reading the code · started",
        "⬜ #3 Update the changelog · Bob",
        "▫️ #4 Deploy · blocked by #2, #3",
        "⏸️ #5 Announce · held by Ann",
        "⬜ #6 Rest",
    ]
    assert view.rows[1].moment.timestamp() == 900
    assert labels(view.task_buttons) == ["Done 3", "Hold 3", "Release 5", "Done 6", "Hold…"]
    assert labels(view_of(plan, CardLimits(50, 3, ROOMY.fits)).task_buttons) == ["Done 3", "Hold 3", "Hold…"]
    assert view_of(plan, words=words_for("cs")).heading == "Úkoly · Ann · hotovo 1 z 6"


@pytest.mark.parametrize(
    ("state", "hosting", "says", "buttons"),
    [
        ({"driver": Driver.NOBODY}, True, None, []),
        ({"driver": Driver.HOSTED, "lease_until": 1001}, True, "working", ["Stop"]),
        ({"driver": Driver.HOSTED, "lease_until": 1001, "stopping": True}, True, "stopping", []),
        ({"driver": Driver.HOSTED, "lease_until": 1000, "stopping": True}, True, "idle", ["Continue"]),
        ({"driver": Driver.HOSTED}, False, None, []),
        ({"driver": Driver.HOOKED, "lease_until": 1001, "heard_at": 1}, True, "last heard", ["Stop"]),
        ({"driver": Driver.HOOKED, "heard_at": 1}, True, "last heard", []),
        ({"driver": Driver.EMBEDDED, "lease_until": 1001, "heard_at": 1}, True, "last heard", []),
        ({"driver": Driver.UNHOOKED}, True, "not been heard", []),
    ],
)
def test_the_card_says_only_what_is_true_of_the_agent(state, hosting, says, buttons):
    view = view_of(plan_of(Task(1, "A", "x"), notices=(Notice(None),), turn=TurnState(**state)), hosting=hosting)
    assert labels(view.list_buttons) == ["Manage", *buttons]
    assert says in view.notes[0].text if says else view.notes == ()
    assert any("not seen" in note.text for note in view.notes) == (says not in (None, "stopping"))


def test_a_card_that_does_not_fit_keeps_running_work_and_counts_the_rest():
    statuses = [Status.COMPLETED] * 20 + [Status.PENDING] * 69 + [Status.IN_PROGRESS] + [Status.PENDING] * 30
    plan = plan_of(*(Task(i, "🙂" * 200, "x", status) for i, status in enumerate(statuses, 1)))
    view = view_of(plan, CardLimits(50, 20, lambda view: sum(utf16_units(row.text) for row in view.rows) <= 500))
    assert [row.text.split()[1] for row in view.rows] == ["#21", "#22", "#23", "#90"]
    assert view.notes[0].text.startswith("Not shown: 96 more open tasks, 20 completed tasks.")


TEXTS = st.sampled_from(["a", "🙂" * 1000, "word " * 199 + "end", "&<" * 300])
DESCRIPTIONS = TEXTS | st.sampled_from(["line\n" * 3000, "🙂" * 9000])


@given(
    st.lists(st.tuples(TEXTS, DESCRIPTIONS, st.sampled_from(Status)), min_size=1, max_size=25),
    st.sampled_from([PanelLimits(5, 1700), PanelLimits(10, 6000)]),
    st.sampled_from(["en", "cs"]),
    st.integers(0, 6),
)
def test_every_screen_keeps_its_promises_to_adapters(entries, room, language, page):
    tasks = [Task(10**9 + i, *entry, owner="🙂" * 64, active_form=entry[0] + "!") for i, entry in enumerate(entries)]
    plan = plan_of(*tasks)
    plan.display_name = "🙂" * 64
    panel = Panel(plan, words_for(language), room, "🙂" * 200 if page == 6 else "", "f" * 16, note="n" * 100)
    for screen in (
        panel.list_screen(page, has_subagents=True),
        panel.task_screen(tasks[0], page),
        panel.confirmation(tasks, "f" * 16),
        panel.subagent_screen(page),
    ):
        buttons = [b for row in (*screen.buttons, *(item.buttons for item in screen.items)) for b in row]
        texts = [*screen.lines, *(item.text + item.detail for item in screen.items)]
        assert sum(map(utf16_units, texts)) <= room.text_units
        assert len(screen.title) <= 24
        assert len(screen.items) <= room.items
        assert len(screen.buttons) <= 4
        assert all(len(row) <= 4 for row in screen.buttons)
        assert len({button.data for button in buttons}) == len(buttons)
        assert all(re.fullmatch(r"\w{1,64}", b.data) and read_action(b.data) and len(b.label) <= 40 for b in buttons)


@given(DESCRIPTIONS)
def test_a_description_can_be_read_to_its_end(description):
    task, read = Task(1, "A", description), []
    panel = Panel(plan_of(task), EN, PanelLimits(5, 1700))
    while not read or "Read on ▶" in labels(read[-1].buttons[0]):
        read.append(panel.task_screen(task, len(read)))
    assert "".join(screen.items[0].detail for screen in read) == description


def test_the_filter_ignores_case_accents_and_spacing():
    plan = plan_of(Task(1, "Žluťoučký kůň", "x"), Task(2, "Other", "Die STRASSE\nentlang"))
    queries = ["ZLUTOUCKY  kun", "z\u030clu", "straße entlang", "%", ""]
    assert [[task.id for task in matching(plan, query)] for query in queries] == [[1], [1], [2], [], [1, 2]]


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("#237", [237]),
        ("237", [237]),
        ("#2", [2]),
        ("#23", []),
        ("#2, #237", [2, 237]),
        ("#41", [2]),
        ("#237 milk", []),
        ("zofie", [1]),
        ("@Žofie", [1]),
        ("milk buy", [1]),
        ("litres zofie BUY", [1]),
        ("buy", [1, 237]),
    ],
)
def test_the_filter_finds_numbers_owners_and_words_in_any_order(query, ids):
    plan = plan_of(Task(1, "Buy milk", "Two litres", owner="Žofie"), Task(2, "Merge #41", "x"), Task(237, "Buy", "x"))
    assert [task.id for task in matching(plan, query)] == ids
    assert matching(plan, f"{query} litres", in_descriptions=False) == []


def test_a_filtered_panel_offers_no_deletion_of_tasks_that_it_hides():
    plan = plan_of(Task(1, "Milk", "x"), Task(2, "Eggs", "x", Status.COMPLETED))
    for query, count in [("", 2), ("milk", 0)]:
        screen = Panel(plan, EN, PanelLimits(5, 1700), query).list_screen()
        assert sum(label.startswith("Delete") for row in screen.buttons for label in labels(row)) == count


def test_button_data_keeps_its_format():
    assert read_action("tc_done_0123456789abcd_3__") == Action(Verb.DONE, "0123456789abcd", 3)
    assert read_action("tc_show_0123456789abcd__l2_ff") == Action(Verb.SHOW, "0123456789abcd", 0, Origin.LIST, 2, "ff")
    assert [read_action(data) for data in ("", "tc_", "tc_fly_ab_3__", "tc_done_ab_3__\n")] == [None] * 4


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("  ", ("", (), "")),
        ("DONE #3", ("done", (3,), "")),
        ("done\u00a02, 3 #5", ("done", (2, 3, 5), "")),
        ("Hold 2 – 4", ("hold", (2, 3, 4), "")),
        ("rename #3  New Name ", ("rename", (3,), "New Name")),
        ("add\r\n- a\r\n- b", ("add", (), "- a\r\n- b")),
        ("clear Done", ("prune", (), "")),
        ("share off", ("unshare", (), "")),
        *(
            (text, None)
            for text in ("done", "done 4-2", "done 1-99999999", "done 3 please", "stop it", "rename 3", "are fun")
        ),
    ],
)
def test_commands_are_read_as_people_type_them(text, command):
    read = read_command(text)
    assert (read and (read.verb, read.ids.all, read.text)) == command


def test_a_range_spans_gaps_and_endless_ids_are_refused():
    assert parsing.read_ids("1-3, 9").within(plan_of(Task(1, "A", "a"), Task(3, "C", "c"))) == (1, 3, 9)
    assert read_command("done " + "1-999 " * 20_000) is None
    assert read_command("done " + " ".join(f"{n}-1999" for n in range(1, 1999))) is None


def test_the_filter_finds_letters_with_a_stroke():
    plan = plan_of(Task(1, "Łódź", "x"), Task(2, "Søren", "x"))
    assert [[task.id for task in matching(plan, query)] for query in ("lodz", "SOREN")] == [[1], [2]]


@pytest.mark.parametrize(
    ("platform", "user", "groups", "admission"),
    [
        ("telegram", "5", (), Admission.NAMED),
        ("telegram", "6", (), None),
        ("telegram", "6", ("-100",), Admission.BROAD),
        ("discord", "5", (), None),
        ("discord", "5", ("1", "77"), Admission.BROAD),
        ("slack", "U1", (), Admission.BROAD),
        ("slack", "U1", (OUTSIDER,), None),
        ("slack", "U9", (OUTSIDER,), Admission.NAMED),
    ],
)
def test_the_allow_list(platform, user, groups, admission):
    allow = AllowList.parse(" Telegram: 5, telegram:-100,,discord:role:77\nslack:*, slack:u9 ")
    assert allow.admission(Scope(platform, user, "C"), groups) == admission
    assert AllowList.parse("").admission(Scope(platform, user, "C"), groups) is None


@pytest.mark.parametrize("entry", ["5", "*", "telegram:@ann", "discord:ann", "slack:"])
def test_a_bad_allow_entry_is_named(entry):
    with pytest.raises(SetupError, match=re.escape(repr(entry))):
        AllowList.parse(f"telegram:5,{entry}")


def test_a_card_knows_when_it_goes_out_of_date_by_itself():
    def until(connected_until=None, **state):
        return true_until(plan_of(Task(1, "A", "x"), connected_until=connected_until, turn=TurnState(**state)), 1000)

    assert until(driver=Driver.HOSTED, lease_until=1030) == 1030
    assert until(5000, driver=Driver.HOSTED) == 5000
    assert until(900, driver=Driver.HOSTED, lease_until=900) is None
    assert until(driver=Driver.EMBEDDED, lease_until=1030) is None
