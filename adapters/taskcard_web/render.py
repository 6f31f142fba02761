"""The page and its parts, as HTML. Every value is escaped, and no string that people read lives in a script."""

import asyncio
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar
from urllib.parse import urlencode
from weakref import WeakValueDictionary

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from taskcard.i18n import Words
from taskcard.service.queries import LogPage
from taskcard.service.transcripts import Message
from taskcard.tasks.conflicts import field_text, fingerprint
from taskcard.tasks.model import Driver, Task, TaskList
from taskcard.tasks.requests import Request
from taskcard.text import drawn, shorten
from taskcard.turns.files import MOST_BYTES, MOST_FILES
from taskcard.views import card, log, status
from taskcard.views.actions import Action, Verb, read_action
from taskcard.views.components import Screen
from taskcard.views.inline_requests import InlineRequest, inline_request, subagent_is_at_work
from taskcard_web import rows, uploads
from taskcard_web.connection import outside_agent
from taskcard_web.markdown import to_html, typed_to_html
from taskcard_web.snapshot import Snapshot

# Each is a template in templates/parts, and the id of the element that it fills.
PARTS = (
    "title",
    "conversations",
    "side-tasks",
    "card",
    "welcome",
    "subagents",
    "controls",
    "connection",
    "panel-list-title",
)

T = TypeVar("T")


class Renderer:
    def __init__(self, words: Words, *, hosting: bool, connectable: bool) -> None:
        self.is_demo, self._words = False, words
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()  # by user
        self._templates = Environment(
            loader=PackageLoader("taskcard_web"),
            autoescape=True,
            undefined=StrictUndefined,
            finalize=_drawn,
            auto_reload=False,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters.update(
            markdown=to_html,
            as_typed=typed_to_html,
            shorten=shorten,
            without_emoji=_without_emoji,
            without_first_word=lambda line: line.partition(" ")[2],
        )
        self._templates.globals.update(
            say=words.say,
            plural=words.plural,
            language=words.language,
            hosting=hosting,
            connectable=connectable,
            file_limits={"count": MOST_FILES, "bytes": MOST_BYTES, "text": uploads.limits_text(words)},
            is_demo=lambda: self.is_demo,
            address=address,
            action=lambda verb, task_list, task=0: Action(Verb(verb), task_list.id, task).data,
            read_action=read_action,
            card_rows=partial(rows.card_rows, words=words),
            outside_agent=partial(outside_agent, words=words),
            is_at_work=status.is_at_work,
            waiting_text=partial(rows.waiting_text, words=words),
            deed=partial(log.deed, words=words),
            duration=partial(card.duration_text, words=words),
            agent_notes=partial(status.agent_notes, words=words, hosting=hosting),
            agent_buttons=partial(status.agent_buttons, words=words, hosting=hosting),
        )

    async def on_thread(self, user: str, render: Callable[[], T]) -> T:
        """One at a time for each user, so that nobody's long messages can take all threads, even by reloading."""
        lock = self._locks.setdefault(user, asyncio.Lock())
        await lock.acquire()
        rendering = asyncio.get_running_loop().run_in_executor(None, render)
        rendering.add_done_callback(lambda _: lock.release())
        return await asyncio.shield(rendering)

    def page(
        self, snapshot: Snapshot, draft: str | None, *, name: str, storage_id: str, csrf_token: str, notice: str
    ) -> str:
        return self._fill(
            "page",
            snapshot=snapshot,
            parts=self.parts(snapshot),
            requests=self._inline(snapshot, snapshot.requests),
            draft=self.draft(snapshot, [to_html(draft)] if draft else []),
            name=name,
            notice=notice,
            storage_id=storage_id,
            csrf_token=csrf_token,
        )

    def refusal(self, text: str, *, signed_out: bool, is_lost: bool) -> str:
        return self._fill("refusal", text=text, signed_out=signed_out, is_lost=is_lost)

    def parts(self, snapshot: Snapshot) -> dict[str, Markup]:
        facts = {"task_list": snapshot.task_list, "now": snapshot.now, "subagents": snapshot.subagents}
        return {name: self._fill(f"parts/{name}", conversations=snapshot.conversations, **facts) for name in PARTS}

    def messages(self, messages: Sequence[Message]) -> Markup:
        return self._fill("messages", messages=messages)

    def requests(self, snapshot: Snapshot, requests: Sequence[Request]) -> Markup:
        return self._fill("requests", requests=self._inline(snapshot, requests))

    def draft(self, snapshot: Snapshot, pieces: Sequence[Markup]) -> Markup:
        """Another server's turn has no draft here, and shows only that the agent works."""
        task_list, now = snapshot.task_list, snapshot.now
        working = task_list.driver is Driver.HOSTED and status.is_at_work(task_list, now)
        return (
            self._fill("draft", pieces=pieces, waits=bool(task_list.open_requests(now)))
            if working or pieces
            else Markup()
        )

    def panel(
        self, task_list: TaskList, subagents: Sequence[TaskList], now: float, query: str, page: int, around: int | None
    ) -> Markup:
        shown = rows.panel_page(task_list, self._words, now, query, page, around)
        waiting = rows.waiting_text(task_list, self._words, now)
        return self._fill(
            "panel", task_list=task_list, subagents=subagents, query=query.strip(), shown=shown, waiting=waiting
        )

    def editor(self, task_list: TaskList, task: Task) -> Markup:
        return self._fill("editor", task_list=task_list, task=task, field_text=field_text, fingerprint=fingerprint)

    def subagent(self, task_list: TaskList, root: TaskList | None, now: float) -> Markup:
        at_work = subagent_is_at_work(task_list, root, now)
        shown = [rows.row_of(task_list, task, self._words, at_work) for task in task_list.tasks.values()]
        return self._fill("subagent", task_list=task_list, rows=shown)

    def log(self, found: LogPage) -> Markup:
        return self._fill("log", records=found.records, page=found.page, pages=-(-found.total // rows.LOG_ROWS))

    def screen(self, screen: Screen) -> Markup:
        return self._fill("screen", screen=screen)

    def _inline(self, snapshot: Snapshot, requests: Sequence[Request]) -> list[InlineRequest]:
        return [inline_request(snapshot.task_list, request, self._words, snapshot.now) for request in requests]

    def _fill(self, template: str, /, **facts: object) -> Markup:
        return Markup(self._templates.get_template(f"{template}.html").render(facts).strip())


def address(conversation: str) -> str:
    return "?" + urlencode({"c": conversation})


def _without_emoji(line: str) -> str:
    """The core starts a task's line with its status, and on a page an empty square would pass for a checkbox."""
    return re.sub(r"^\W+ (?=#\d)", "", line)


def _drawn(value: object) -> object:
    return drawn(value) if isinstance(value, str) and not isinstance(value, Markup) else value
