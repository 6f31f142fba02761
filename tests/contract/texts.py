"""Awkward text and lists, for the platforms' property tests."""

from dataclasses import replace

from hypothesis import Phase, settings
from hypothesis import strategies as st

from taskcard.i18n import LANGUAGES, words_for
from taskcard.tasks.identity import Scope
from taskcard.tasks.model import Driver, Status, Task, TaskList, TurnState
from taskcard.views.actions import Action, Origin, Verb
from taskcard.views.components import Location
from taskcard.views.overview import overview_screen
from taskcard.views.panel import Panel

_CHARACTERS = [*"@/<>&\"'_*`~#$\\[]()|-+=!:. 1é😀", "&amp;", "&#64;", "https://", "example.com", ":smile:"]
_PINGS = ["@everyone", "@here", "<@123>", "<@&123>", "<#123>", "<!channel>", "<@U0ANN>", "<!subteam^S1>", "<t:1:R>"]
_MARKUP = ["**", "__", "~~", "||", "```", "> ", ">>> ", "- ", "1. ", "# ", "-# ", "[a](https://example.com)"]
_BLOCKS = ["\n", "\n\n", "    ", "```py\n", "| a | b |\n|-|-|\n", "---", "![", "](javascript:x)", "- [x] ", "\u202e"]


def _joined(pieces, most):
    return st.lists(st.sampled_from(pieces), min_size=1, max_size=most).map("".join).map(str.strip).filter(bool)


lines = _joined(_CHARACTERS + _PINGS + _MARKUP, 20)
paragraphs = _joined(_CHARACTERS + _PINGS + _MARKUP + ["\n"] * 8, 30)
markdowns = _joined(_CHARACTERS + _PINGS + (_MARKUP + _BLOCKS) * 2, 40)
languages = st.sampled_from(sorted(LANGUAGES)).map(words_for)
# Shrinking a list of thousands of tasks would take minutes.
unshrunk = settings(max_examples=30, phases=[Phase.generate])


def squeezed(text):
    return "".join(text.replace("\u200b", "").split())


@st.composite
def plans(draw):
    """A list with open work, of any size, whose texts reach their limits."""
    count = draw(st.sampled_from([1, 2, 6, 29, 31, 120, 2_000]))
    filler = draw(st.sampled_from(["*", "&", "😀", "é", "`", "word "]) | lines)
    subject, description = draw(st.sampled_from([1, 40, 200, 1_000])), draw(st.sampled_from([1, 500, 65_536]))
    states = draw(st.lists(st.sampled_from([*Status, "held", "blocked"]), min_size=1, max_size=5))

    def text(length):
        return (filler * length)[:length].strip()

    texts = text(subject), text(description)

    def task(number):
        state = states[number % len(states)] if number > 1 else Status.PENDING
        extra = {
            Status.IN_PROGRESS: {"status": state, "started_at": 1.7e9, "active_form": text(subject - 1) or None},
            Status.COMPLETED: {"status": state, "duration": 4_000.0},
            "held": {"held_by": text(64), "owner": text(64)},
            "blocked": {"blocked_by": tuple(range(1, min(number, 10)))},
        }
        return Task(number, *texts, **extra.get(state, {}))

    tasks = {number: task(number) for number in range(1, count + 1)}
    driver = draw(st.sampled_from(Driver))
    return TaskList(
        "f" * 14, Scope("any", "1", "1"), tasks=tasks, display_name=text(64), turn=TurnState(driver), shared=True
    )


def screens_and_forms(plan, words, room):
    """Each kind, at its fullest."""
    tasks = list(plan.tasks.values())
    panel = Panel(plan, words, room, query=tasks[0].subject[:1_000], query_key="f" * 16, note="Done: #1.")
    place = Location(tasks[0].subject[:40], "https://example.com/1")
    lists = [(replace(plan, id=f"{number:014x}"), place) for number in range(room.items)]
    screens = [
        *(panel.list_screen(page, has_subagents=True) for page in (0, 2)),
        *(panel.task_screen(tasks[-1], part) for part in (0, 1)),
        panel.confirmation(tasks, "f" * 16),
        panel.subagent_screen(2),
        overview_screen(lists, plan.scope.user, 1, 100, words, room, 1.7e9),
    ]
    verbs = Verb.ADD, Verb.FILTER, Verb.RENAME, Verb.OWNER, Verb.BLOCKERS
    return screens, [panel.form(Action(verb, plan.id, tasks[-1].id, Origin.TASK)) for verb in verbs]
