"""Whatever is done to a list, in whatever order, these stay true."""

import asyncio
import json
from contextlib import AsyncExitStack
from graphlib import TopologicalSorter

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

import taskcard
from taskcard.api import lists_of
from taskcard.i18n import words_for
from taskcard.store.lists import ListStore
from taskcard.tasks.graph import held_blocker
from taskcard.tasks.identity import Address
from taskcard.views.card import CardLimits, card_view
from tests.core.lists import ANN, SCOPE, stored
from tests.fakes.clock import Clock

pytestmark = pytest.mark.slow

SECRET = "s3cret"
IDS = st.integers(1, 8)
ACTORS = st.sampled_from([None, None, ANN])
SUBJECTS = st.sampled_from(["Build", "🙂" * 200, "<&>" * 60, " "])
NEW_TASKS = st.fixed_dictionaries(
    {"subject": SUBJECTS, "description": st.just(SECRET), "metadata": st.just({"k": SECRET})},
    optional={"blockedBy": st.lists(IDS | st.sampled_from(["$1", "$2", "$3"]), max_size=1)},
)
CHANGES = st.one_of(
    st.fixed_dictionaries({"status": st.sampled_from(["pending", "in_progress", "completed", "deleted"])}),
    st.fixed_dictionaries({"held": st.booleans()}),
    st.fixed_dictionaries({"subject": SUBJECTS, "description": st.just(SECRET * 2)}),
    st.dictionaries(
        st.sampled_from(["addBlockedBy", "addBlocks", "removeBlockedBy", "removeBlocks"]), st.lists(IDS, max_size=2)
    ),
)


class ListMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.loop, self.stack, self.clock = asyncio.new_event_loop(), AsyncExitStack(), Clock()
        self.run = self.loop.run_until_complete
        connecting = taskcard.connect("sqlite://", reminder_interval=1, clock=self.clock)
        service = self.run(self.stack.enter_async_context(connecting))
        self.lists, self.tasks = lists_of(service), service.tasks(SCOPE)
        self.handed_out = set()

    def teardown(self):
        self.run(self.stack.aclose())
        self.loop.run_until_complete(self.loop.shutdown_default_executor())
        self.loop.close()

    def call(self, tool, arguments, actor):
        before = self.run(stored(self.tasks))
        result = self.run(self.tasks.call(tool, arguments, actor=actor))
        after = self.run(stored(self.tasks))
        assert SECRET not in json.dumps(result.data)
        if result.is_error:
            assert after == before
        if actor is None and before:
            assert all(after.tasks.get(task.id) == task for task in before.tasks.values() if task.held_by)
            for task in before.tasks.values():
                if task.is_open and task.id in after.tasks and held_blocker(before, task):
                    assert held_blocker(after, after.tasks[task.id])
        return result.data

    @rule(batch=st.lists(NEW_TASKS, min_size=1, max_size=3), actor=ACTORS)
    def create(self, batch, actor):
        ids = {task["id"] for task in self.call("TaskCreate", {"tasks": batch}, actor).get("tasks", [])}
        assert self.handed_out.isdisjoint(ids)
        self.handed_out |= ids

    @rule(task_id=IDS, changes=CHANGES, actor=ACTORS)
    def update(self, task_id, changes, actor):
        self.call("TaskUpdate", {"taskId": task_id, **changes}, actor)

    @rule(ids=st.lists(IDS, max_size=2), actor=ACTORS)
    def delete(self, ids, actor):
        self.call("TaskDelete", {"taskIds": ids}, actor)

    @rule(hours=st.sampled_from([0, 5]), interrupted=st.booleans())
    def next_turn(self, hours, interrupted):
        self.run(self.tasks.end_turn(interrupted=interrupted))
        self.clock.advance(hours=hours)
        context, _, notice = self.run(self.tasks.begin_turn()).partition("\n\n<people>")
        assert len(context.encode()) <= 8000
        assert SECRET not in notice

    @rule()
    def message(self):
        note = self.run(self.tasks.assistant_message()) or ""
        notice, start, rest = note.partition("Task reminder")
        assert SECRET not in note
        assert len(notice.strip().encode()) <= 2000
        assert len((start + rest).encode()) <= 900

    @invariant()
    def the_list_is_sound_stored_and_discreet(self):
        plan = self.run(stored(self.tasks))
        if plan is None:
            return
        uncached = self.run(self.lists.database.read(lambda c: ListStore().open(c, Address(SCOPE), lock=False)))
        assert list(uncached.task_list.tasks.items()) == list(plan.tasks.items())
        assert plan.text_bytes == sum(task.text_bytes for task in plan.tasks.values())
        order = TopologicalSorter({task.id: task.blocked_by for task in plan.tasks.values()}).static_order()
        assert set(order) == set(plan.tasks)
        assert all(task.status == "pending" for task in plan.tasks.values() if task.held_by)
        view = card_view(plan, words_for(), self.clock.seconds(), CardLimits(50, 20, lambda _: True), hosting=True)
        assert (view is not None) == any(task.is_open for task in plan.tasks.values())
        assert SECRET not in repr((view, self.run(self.tasks.card()), self.run(self.tasks.call("TaskList"))))


TestListMachine = ListMachine.TestCase
TestListMachine.settings = settings(max_examples=40, stateful_step_count=50)
