"""The task panel's screens and forms, for one person. What they may not read or press is left out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from taskcard.access.authorization import EVERYTHING, Right
from taskcard.i18n import Words
from taskcard.tasks.conflicts import fingerprint
from taskcard.tasks.model import Status, Task, TaskList
from taskcard.tasks.undo import can_restore
from taskcard.text import drawn, in_parts, one_line, shorten, utf16_units
from taskcard.views import card
from taskcard.views.actions import EDITED_FIELD, Action, Origin, Verb, read_action
from taskcard.views.components import Button, Form, Item, PanelLimits, Screen, Style
from taskcard.views.layout import pager
from taskcard.views.receipts import undo_button
from taskcard.views.rights import right_for

# Kept free on every screen for its lines: a heading, a filter, a page number and the result of the last action.
_LINES_UNITS = 500
_QUERY_UNITS = 60
_ROW_BUTTONS = 4
_FORM_VALUE_CHARACTERS = 1_000


@dataclass(frozen=True, slots=True)
class Panel:
    task_list: TaskList
    words: Words
    room: PanelLimits
    query: str = ""
    query_key: str = ""
    found: Sequence[Task] | None = None  # the tasks that match the query
    note: str = ""  # what the last action did
    undo_key: str = ""  # of that action
    rights: Right = EVERYTHING
    at_work: bool = True
    can_stop: bool = False

    def list_screen(self, page: int = 0, *, has_subagents: bool = False) -> Screen:
        say, tasks = self.words.say, self._tasks
        page, shown, page_lines = self._page(tasks, page)
        lines = [card.heading(self.task_list, self.words), *page_lines]
        if not self.task_list.tasks:
            lines = [say("There are no tasks here.")]
        elif self.query:
            query = shorten(one_line(self.query), _QUERY_UNITS, utf16_units)
            lines.append(
                self.words.plural("{n} task matches “{query}”.", "{n} tasks match “{query}”.", len(tasks), query=query)
            )
        tools = [
            self._button(say("Add"), Verb.ADD, page=page, style="primary"),
            self._button(say("Filter"), Verb.FILTER),
        ]
        if self.query:
            tools.append(Button(say("Show all"), Action(Verb.SHOW, self.task_list.id, place=Origin.LIST).data))
        sweeps = (
            [self._button(say("Delete completed"), Verb.PRUNE)] if self.task_list.with_status(Status.COMPLETED) else []
        )
        sweeps += [self._button(say("Delete all"), Verb.CLEAR, style="danger")] if self.task_list.tasks else []
        if self.query:  # beside "1 task matches", they would seem to mean the matches
            sweeps = []
        if has_subagents:
            sweeps.append(self._button(say("Sub-agents"), Verb.SUBAGENTS))
        others = [*self._undo(), self._button(say("Log"), Verb.LOG)]
        if Right.MANAGE not in self.rights:  # its user has Stop on the card
            others += [self._button(say("Stop"), Verb.STOP)] if self.can_stop else []
            others += [self._button(say("Close card"), Verb.CLOSE, style="danger")] if self.task_list.shows_card else []
        items = [self._list_item(task, page) for task in shown]
        return self._screen(say("Tasks"), lines, items, self._pager(Verb.SHOW, page, len(tasks)), tools, sweeps, others)

    def page_of(self, task_id: int) -> int:
        return sum(task.id < task_id for task in self._tasks) // self.room.items

    def task_screen(self, task: Task, part: int = 0) -> Screen:
        """One task whole, with its status menu. A long description comes in parts."""
        say = self.words.say

        def button(label: str, verb: Verb, page: int = 0) -> Button:
            return self._button(label, verb, task.id, Origin.TASK, page, "danger" if verb is Verb.DELETE else "plain")

        units = self.room.text_units - _LINES_UNITS
        line = self._line(task, units // 3)
        description = self._description(task)
        whole = description if drawn(task.subject) in line else f"{task.subject}\n\n{description}"
        parts = in_parts(drawn(whole), units - utf16_units(line))
        part = min(part, len(parts) - 1)
        reading = [button(say("◀ Earlier text"), Verb.TASK, part - 1)] if part else []
        reading += [button(say("Read on ▶"), Verb.TASK, part + 1)] if part + 1 < len(parts) else []
        menu = [button(label, verb) for label, verb in state_choices(task, self.words)]
        edits = [
            button(say("Rename"), Verb.RENAME),
            button(say("Owner"), Verb.OWNER),
            button(say("Blockers"), Verb.BLOCKERS),
            *([button(say("Take"), Verb.TAKE)] if task.is_open else []),
        ]
        leaving = [self._back(self.page_of(task.id)), button(say("Delete"), Verb.DELETE), *self._undo()]
        lines = [say("Part {part} of {parts}", part=part + 1, parts=len(parts))] if len(parts) > 1 else []
        item = Item(line, parts[part] if parts[part].strip() else "")
        return self._screen(
            say("Task #{id}", id=task.id), lines, [item], [*reading, *menu[4:]], menu[:4], edits, leaving
        )

    def holds_screen(self, page: int = 0) -> Screen:
        """Every open task with one button, so that any can be held with the second tap from the card."""
        say, tasks = self.words.say, [task for task in self.task_list.tasks.values() if task.is_open]
        size = 4 * _ROW_BUTTONS if len(tasks) <= 4 * _ROW_BUTTONS else 3 * _ROW_BUTTONS
        last = max(0, len(tasks) - 1) // size
        page = min(page, last)
        shown = tasks[page * size : (page + 1) * size]
        lines = [self._line(task, (self.room.text_units - _LINES_UNITS) // size) for task in shown]
        buttons = [
            self._button(say("Hold {id}", id=task.id), Verb.HOLD, task.id, Origin.HOLDS, page)
            if task.held_by is None
            else self._button(say("Release {id}", id=task.id), Verb.RELEASE, task.id, Origin.HOLDS, page)
            for task in shown
        ]
        rows = [buttons[at : at + _ROW_BUTTONS] for at in range(0, len(buttons), _ROW_BUTTONS)]
        pager = self._pager(Verb.HOLDS, page, len(tasks), size)
        return self._screen(say("Hold"), lines or [say("There are no tasks here.")], [], *rows, pager)

    def confirmation(self, tasks: Sequence[Task], key: str) -> Screen:
        say, plural = self.words.say, self.words.plural
        if can_restore(tasks):
            question = plural("Delete {n} task?", "Delete {n} tasks?", len(tasks))
        else:
            question = plural(
                "Delete {n} task? This cannot be undone.", "Delete {n} tasks? This cannot be undone.", len(tasks)
            )
        items = [Item(self._line(task, self._item_units)) for task in tasks[: self.room.items]]
        if (more := len(tasks) - len(items)) > 0:
            items[-1] = Item(plural("…and {n} more task", "…and {n} more tasks", more + 1))
        confirm = Button(
            say("Delete"), Action(Verb.CONFIRM, self.task_list.id, place=Origin.LIST, key=key).data, "danger"
        )
        cancel = self._button(say("Cancel"), Verb.SHOW, page=self.page_of(tasks[0].id))
        return self._screen(say("Delete"), [question], items, [confirm, cancel])

    def subagents_screen(self, subagents: Sequence[TaskList], page: int, total: int) -> Screen:
        """`subagents` are the sub-agents' lists on this page."""
        say, items = self.words.say, []
        for number, subagent in enumerate(subagents, page * self.room.items + 1):
            view = Button(say("View {id}", id=number), Action(Verb.SUBAGENT, subagent.id, place=Origin.LIST).data)
            items.append(Item(f"{number}. {card.heading(subagent, self.words)}", buttons=(view,)))
        lines = [say("Each sub-agent keeps a list of its own.") if items else say("There are no tasks here.")]
        return self._screen(say("Sub-agents"), lines, items, self._pager(Verb.SUBAGENTS, page, total), [self._back()])

    def subagent_screen(self, page: int) -> Screen:
        """A sub-agent's card, with nothing that changes it."""
        say, tasks = self.words.say, list(self.task_list.tasks.values())
        page, shown, page_lines = self._page(tasks, page)
        lines = [card.heading(self.task_list, self.words), say("A sub-agent's list is read-only."), *page_lines]
        back = Button(say("◀ Back"), Action(Verb.SUBAGENTS, self.task_list.root_id or "", place=Origin.LIST).data)
        items = [Item(self._line(task, self._item_units)) for task in shown]
        return self._screen(say("Sub-agent"), lines, items, self._pager(Verb.SUBAGENT, page, len(tasks)), [back])

    def form(self, action: Action) -> Form:
        say, data = self.words.say, action.data
        if action.verb is Verb.ADD:
            return add_form(self.words, data)
        if action.verb is Verb.FILTER:
            hint = say("Leave it empty to show all tasks.")
            label = say("Words, an owner or a #number")
            return Form(say("Filter"), label, data, hint, self.query, optional=True)
        task = self.task_list.tasks[action.task]
        title = say("Task #{id}", id=task.id)
        data = replace(action, page=fingerprint(task, EDITED_FIELD[action.verb])).data
        if action.verb is Verb.RENAME:
            return Form(title, say("New name"), data, value=task.subject)
        if action.verb is Verb.OWNER:
            return Form(title, say("Owner"), data, say("Leave it empty for no owner."), task.owner or "", optional=True)
        blockers = _as_ranges(task.blocked_by)
        hint = say("For example 2, 3 or 2-4. Leave it empty for none.")
        value = blockers if len(blockers) <= _FORM_VALUE_CHARACTERS else ""
        return Form(title, say("Tasks that it waits for"), data, hint, value, optional=bool(value or not blockers))

    @property
    def _tasks(self) -> Sequence[Task]:
        return list(self.task_list.tasks.values()) if self.found is None else self.found

    @property
    def _item_units(self) -> int:
        return (self.room.text_units - _LINES_UNITS) // self.room.items

    def _list_item(self, task: Task, page: int) -> Item:
        say = self.words.say
        line = self._line(task, self._item_units * 3 // 5)
        detail = shorten(drawn(self._description(task).strip()), self._item_units - utf16_units(line), utf16_units)
        if task.description == task.subject and drawn(task.subject) in line:
            detail = ""
        ticks = {
            Status.PENDING: (self._button(say("Done {id}", id=task.id), Verb.DONE, task.id, page=page),),
            Status.COMPLETED: (self._button(say("Reopen {id}", id=task.id), Verb.REOPEN, task.id, page=page),),
        }
        if task.failure is not None or task.sign_off:
            label, verb = (
                (say("Approve {id}", id=task.id), Verb.APPROVE)
                if task.sign_off
                else (say("Retry {id}", id=task.id), Verb.RETRY)
            )
            ticks = {} if task.held_by is not None else {task.status: (self._button(label, verb, task.id, page=page),)}
        menu = self._button(say("More {id}…", id=task.id), Verb.TASK, task.id, Origin.TASK)
        return Item(line, detail, buttons=self._offered([*ticks.get(task.status, ()), menu]))

    def _description(self, task: Task) -> str:
        return task.description if Right.READ in self.rights else ""

    def _line(self, task: Task, units: int) -> str:
        untimed = task._replace(started_at=None)  # a screen is not kept current
        line = card.task_line(self.task_list, untimed, self.words, units, at_work=self.at_work).text
        if utf16_units(line) > units:
            line = card.task_line(self.task_list, untimed, self.words, units // 2, at_work=self.at_work).text
        return shorten(line, units, utf16_units)

    def _page(self, tasks: Sequence[Task], page: int) -> tuple[int, Sequence[Task], list[str]]:
        size = self.room.items
        pages = max(1, -(-len(tasks) // size))
        page = min(page, pages - 1)
        lines = [self.words.say("Page {page} of {pages}", page=page + 1, pages=pages)] if pages > 1 else []
        return page, tasks[page * size : (page + 1) * size], lines

    def _pager(self, verb: Verb, page: int, count: int, size: int = 0) -> list[Button]:
        steps = pager(page, count, size or self.room.items, self.words)
        return [self._button(label, verb, page=target) for label, target in steps]

    def _undo(self) -> list[Button]:
        return [undo_button(self.task_list.id, self.undo_key, self.words, Origin.LIST)] if self.undo_key else []

    def _offered(self, buttons: Iterable[Button]) -> tuple[Button, ...]:
        """Only those that will work for whoever is looking."""
        return tuple(b for b in buttons if (a := read_action(b.data)) and right_for(a, self.task_list) in self.rights)

    def _back(self, page: int = 0) -> Button:
        return self._button(self.words.say("◀ Back"), Verb.SHOW, page=page)

    def _button(
        self, label: str, verb: Verb, task: int = 0, place: Origin = Origin.LIST, page: int = 0, style: Style = "plain"
    ) -> Button:
        return Button(label, Action(verb, self.task_list.id, task, place, page, self.query_key).data, style)

    def _screen(self, title: str, lines: Sequence[str], items: Sequence[Item], *rows: Sequence[Button]) -> Screen:
        lines = [self.note, *lines] if self.note else lines
        return Screen(title, tuple(lines), tuple(items), tuple(filter(None, map(self._offered, rows))))


def state_choices(task: Task, words: Words) -> list[tuple[str, Verb]]:
    """A task's status menu: each state that it is not in."""
    statuses = [
        (Status.PENDING, words.say("⬜ Pending"), Verb.REOPEN),
        (Status.IN_PROGRESS, words.say("▶️ In progress"), Verb.START),
        (Status.COMPLETED, words.say("✅ Done"), Verb.DONE),
    ]
    hold = (words.say("Hold"), Verb.HOLD) if task.held_by is None else (words.say("Release"), Verb.RELEASE)
    if task.sign_off and task.held_by is None:
        hold = (words.say("Approve"), Verb.APPROVE)
    retry = [(words.say("Retry"), Verb.RETRY)] if task.failure is not None else []
    others = [(label, verb) for status, label, verb in statuses if status is not task.status]
    return [*others, hold, *retry, (words.say("Skip"), Verb.SKIP)] if task.is_open else others


def add_form(words: Words, data: str) -> Form:
    hint = words.say("One task to a line. You can paste a list.")
    return Form(words.say("Add tasks"), words.say("New tasks"), data, hint, multiline=True)


def _as_ranges(ids: Sequence[int]) -> str:
    runs: list[list[int]] = []
    for task_id in ids:
        if runs and runs[-1][-1] == task_id - 1:
            runs[-1].append(task_id)
        else:
            runs.append([task_id])
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)
