"""What ten times the usual answer, thread, paste and history cost, in CPU time and in memory.

`python -m tests.benchmarks.growth WORD` runs only the cases with that word in their name, and prints each by itself.
"""

import asyncio
import gc
import multiprocessing
import os
import sys
import time
import tracemalloc
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from itertools import count
from operator import add
from tempfile import TemporaryDirectory

from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, ToolCallPart, ToolReturnPart, UserPromptPart

from taskcard import Scope, connect
from taskcard.api import lists_of
from taskcard.briefing.heard import Quote, QuoteKind
from taskcard.i18n import words_for
from taskcard.interactions.context import PlatformContext, Sender
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.interactions.extras import NO_EXTRAS, Extras
from taskcard.store import chats, transcripts
from taskcard.tasks.identity import Address
from taskcard.views.components import PanelLimits
from taskcard_agent import history
from taskcard_agent.config import AgentConfig
from taskcard_agent.hosted import HostedAgent
from taskcard_cli.terminal import messages as terminal
from taskcard_discord import markdown as discord
from taskcard_matrix import render as matrix
from taskcard_slack import markdown as slack
from taskcard_telegram import markdown as telegram
from taskcard_web.live import _Page
from taskcard_web.markdown import to_html
from taskcard_web.render import Renderer
from taskcard_web.snapshot import take_snapshot
from tests.benchmarks.figure import Figure
from tests.fakes.model import FakeModel, call, say
from tests.fakes.turns import chatting, plan_of, until

TIMES, TARGET = 10, 12
FEWEST_RUNS, MOST_RUNS, ENOUGH_SECONDS = 3, 30, 0.25
DRAFTS_A_FRAME = 4  # a page and a terminal draw only the latest draft, some ten times a second

# Ten times each is within every limit: 100,000 characters in a message, 50 messages and 16,000 bytes of a thread,
# 2,000 tasks in a list, 200,000 bytes of history, and 50 messages on a page.
ANSWER_CHARACTERS = 2_000
THREAD_MESSAGES, THREAD_MESSAGE_CHARACTERS = 5, 250
PASTE_CHARACTERS, CHECKLIST_LINES = 8_000, 20
HISTORY_BYTES, TRANSCRIPT_MESSAGES = 18_000, 5

SENTENCE = "Step {0} moves the **old** records to `archive_{0}`, as [the guide](https://example.com/{0}) says. "
SHAPES = {  # what stands before, what is repeated, and what stands after
    "prose": ("", SENTENCE * 3 + "\n\n", ""),
    "bullets": ("", "- **Step {0}:** move the _old_ records to `archive_{0}`\n", ""),
    "a table": ("| Step | Owner | State |\n|---|---|--:|\n", "| Move batch {0} | Žofie | **done** |\n", ""),
    "code": ("```python\n", "moved[{0}] = archive(records, batch={0})  # oldest first\n", "```"),
}
FORMATS = {
    "Discord": discord.messages,
    "Slack": slack.messages,
    "Telegram": telegram.messages,
    "Matrix": matrix.answers,
    "the web": to_html,
}


def text_of(shape, characters):
    before, unit, after = SHAPES[shape]
    units = round(characters / len(unit.format(1000)))
    return before + "".join(unit.format(1000 + number) for number in range(units)) + after


def script(request):
    words = request.user_texts[-1].rpartition("\n")[2]
    if words.startswith("Write "):
        return say(text_of("prose", int(words.removeprefix("Write "))))
    if words != "Work":
        return say(f"Read {request.text.count('archive_')}.")
    last = max(place for place, message in enumerate(request.messages) if message["role"] == "user")
    return [
        say("I will plan it.") + call("TaskCreate", plan_of("Pack", "Book")),
        call("TaskUpdate", {"taskId": 1, "status": "in_progress"}) + call("TaskGet", {"taskId": 2}),
        call("TaskUpdate", {"taskId": 1, "status": "completed"}) + call("TaskList"),
        say(f"Worked after {len(request.tool_results)} results."),
    ][sum(message["role"] == "assistant" for message in request.messages[last:])]


@contextmanager
def model_process():
    """Apart, so that the model's time and memory are not counted."""

    async def serve():
        async with FakeModel(script) as model:
            theirs.send(model.env)
            await asyncio.to_thread(theirs.recv)

    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=lambda: asyncio.run(serve()))
    process.start()
    try:
        os.environ.update(ours.recv())
        yield
    finally:
        ours.send("stop")
        process.join()


class Rig:
    """Each case sets up for so many times the usual size, and then does one thing inside `measuring`."""

    def __init__(self, lists, chat):
        self.lists, self.chat, self._numbers, self.cost = lists, chat, count(), 0
        self.renderer = Renderer(words_for("en", "taskcard_web"), hosting=True, connectable=False)
        platform = PlatformContext(lists, "telegram", words_for(), PanelLimits(10, 3_000), turns=chat.runner)
        self.dispatcher, self.draft_lengths = Dispatcher(platform), {}

    @contextmanager
    def measuring(self):
        gc.collect()
        gc.freeze()  # or each collection would walk what earlier cases left
        tracemalloc.reset_peak()
        held, started = tracemalloc.get_traced_memory()[0], time.process_time()
        yield
        seconds, peak = time.process_time() - started, tracemalloc.get_traced_memory()[1] - held
        self.cost = peak if tracemalloc.is_tracing() else seconds

    def newcomer(self, platform="telegram"):
        name = str(next(self._numbers))
        return Scope(platform, name, name)

    async def turn(self, scope, text, extras=NO_EXTRAS):
        """Returns the answer."""
        ended = len(self.chat.outcomes)
        refusal = await self.dispatcher.message(Sender(scope.user, "Ann", scope.conversation), text, extras=extras)
        assert refusal is None, refusal
        await until(lambda: len(self.chat.outcomes) > ended)
        await self.chat.collect()
        return self.chat.answers.pop()

    async def drafts(self, times):
        """How long the text is at each frame, by the drafts that the agent hands on."""
        if times not in self.draft_lengths:
            await stream(self, times)
        return self.draft_lengths[times][::-DRAFTS_A_FRAME][::-1]


async def stream(rig, times):
    lengths = rig.draft_lengths[times] = []

    async def note(_, markdown):
        lengths.append(len(markdown))

    rig.chat.draft = note
    with rig.measuring():
        answer = await rig.turn(rig.newcomer(), f"Write {times * ANSWER_CHARACTERS}")
    assert answer.strip() == text_of("prose", times * ANSWER_CHARACTERS).strip() and len(lengths) > 100


async def parts(surface, shape, rig, times):
    text = text_of(shape, times * ANSWER_CHARACTERS)
    with rig.measuring():
        FORMATS[surface](text)


async def web_draft(shape, rig, times):
    text, lengths = text_of(shape, times * ANSWER_CHARACTERS), await rig.drafts(times)
    page, snapshot = _Page(rig.renderer), await take_snapshot(rig.lists, rig.newcomer("web"))
    page.event(snapshot, "")
    with rig.measuring():
        for length in lengths:
            page.event(snapshot, text[:length])


async def terminal_draft(shape, rig, times):
    text, lengths = text_of(shape, times * ANSWER_CHARACTERS), await rig.drafts(times)
    draw = terminal._DraftDrawing()
    with rig.measuring():
        for length in lengths:
            draw(text[:length], 100)


async def thread(messages, characters, rig, times):
    """`messages` and `characters` are powers: 1 for the one that grows."""
    text = text_of("bullets", THREAD_MESSAGE_CHARACTERS * times**characters)
    earlier = [Quote(QuoteKind.EARLIER, "Bob", text) for _ in range(THREAD_MESSAGES * times**messages)]

    async def read_earlier(_):
        return earlier

    with rig.measuring():
        answer = await rig.turn(rig.newcomer(), "Sum it up", Extras(read_earlier=read_earlier))
    assert answer == f"Read {len(earlier) * text.count('archive_')}.", answer


async def message(shape, rig, times):
    text = text_of(shape, times * PASTE_CHARACTERS)
    with rig.measuring():
        answer = await rig.turn(rig.newcomer(), text)
    assert answer == f"Read {text.count('archive_')}.", answer


async def checklist(line, rig, times):
    scope, lines = rig.newcomer(), times * CHECKLIST_LINES
    text = "add " + "\n".join(line.format(number + 1) for number in range(lines))
    with rig.measuring():
        await rig.dispatcher.command(Sender(scope.user, "Ann", scope.conversation), text, private=True)
    assert len((await rig.lists.read(Address(scope))).tasks) == lines


def exchange(number, characters):
    return [
        ModelRequest([UserPromptPart(f"What about step {number}?")]),
        ModelResponse([ToolCallPart("TaskGet", '{"taskId": "1"}', f"earlier{number}")]),
        ModelRequest([ToolReturnPart("TaskGet", {"task": {"id": "1", "subject": "Pack"}}, f"earlier{number}")]),
        ModelResponse([TextPart(text_of("bullets", characters))]),
    ]


async def turn_on_history(characters, rig, times, usual=HISTORY_BYTES):
    scope, exchanges = rig.newcomer(), times * (usual // history.size_of(exchange(100, characters)))
    stored = history.written([each for number in range(exchanges) for each in exchange(number, characters)])
    await rig.lists.change(
        Address(scope), lambda c: chats.save_history(c.connection, c.task_list.id, stored), create=True
    )
    with rig.measuring():
        answer = await rig.turn(scope, "Work")
    is_trimmed = len(stored) > AgentConfig().history_bytes
    assert answer.startswith("Worked") and (answer != f"Worked after {exchanges + 5} results.") == is_trimmed, answer


async def transcript(rig, times):
    def fill(change):
        for number in range(times * TRANSCRIPT_MESSAGES):
            author = transcripts.Author.PERSON if number % TRANSCRIPT_MESSAGES % 2 else transcripts.Author.AGENT
            text = text_of("bullets", ANSWER_CHARACTERS)
            transcripts.add(change.connection, change.task_list.id, author, text, change.now)

    await rig.lists.change(Address(scope := rig.newcomer("web")), fill, create=True)
    with rig.measuring():
        snapshot = await take_snapshot(rig.lists, scope)
        rig.renderer.page(snapshot, None, name="Ann", csrf_token="", storage_id="", notice="")
    assert len(snapshot.messages) == times * TRANSCRIPT_MESSAGES


CASES = {
    "answer": {
        "the stream": stream,
        **{f"{shape} on {surface}": partial(parts, surface, shape) for surface in FORMATS for shape in SHAPES},
        **{f"{shape} in the web's draft": partial(web_draft, shape) for shape in SHAPES},
        **{f"{shape} in the terminal's draft": partial(terminal_draft, shape) for shape in SHAPES},
    },
    "thread": {"more messages": partial(thread, 1, 0), "longer messages": partial(thread, 0, 1)},
    "paste": {
        **{f"a message of {shape}": partial(message, shape) for shape in ("prose", "code")},
        "a checklist": partial(checklist, "- [ ] Move batch {} to the archive"),
        "a ticked checklist": partial(checklist, "{}. [x] Move a batch to the archive"),
    },
    "history": {
        "short exchanges": partial(turn_on_history, 100),
        "long exchanges": partial(turn_on_history, ANSWER_CHARACTERS),
        "one that is trimmed": partial(turn_on_history, 100, usual=HISTORY_BYTES * 5 // 4),
        "a web transcript": transcript,
    },
}


async def costs(rig, case):
    """The least seconds and the peak of bytes, each for the usual size and for ten times that."""

    async def both():
        found = []
        for times in (1, TIMES):
            await case(rig, times)
            found.append(rig.cost)
        return found

    runs = []  # the sizes take turns, so that a busy spell slows both
    while len(runs) < FEWEST_RUNS or (len(runs) < MOST_RUNS and sum(map(sum, runs)) < ENOUGH_SECONDS):
        runs.append(await both())
    tracemalloc.start()
    peaks = await both()
    tracemalloc.stop()
    return [min(each) for each in zip(*runs, strict=True)], peaks


async def measure(word=""):
    async with AsyncExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory(dir="/var/tmp"))
        lists = lists_of(await stack.enter_async_context(connect(f"sqlite:///{folder}/tasks.db")))
        agent = await stack.enter_async_context(HostedAgent("openai-chat:scripted", AgentConfig(), words_for()))
        rig = Rig(lists, await stack.enter_async_context(chatting(lists, agent, wants_drafts=True)))
        await rig.turn(rig.newcomer(), "Hello")  # a model's first message has no drafts
        return {
            (group, name): await costs(rig, case)
            for group, cases in CASES.items()
            for name, case in cases.items()
            if word in f"{group} {name}"
        }


def worst(cases):
    """Both ratios, and the words for them."""
    (cpu, cpu_case), (memory, memory_case) = (
        max((each[i][1] / each[i][0], name) for name, each in cases.items()) for i in (0, 1)
    )
    return max(cpu, memory), f"CPU {cpu:.1f} times ({cpu_case}); memory {memory:.1f} times ({memory_case})"


def run():
    groups = {group: {} for group in CASES}
    with model_process():
        for (group, name), found in asyncio.run(measure()).items():
            groups[group][name] = found
    # An answer's path is the stream and then one surface. The stream's share would hide the surface's, so that has a
    # line of its own.
    surfaces = groups["answer"]
    streamed = surfaces.pop("the stream")
    groups["answer"] = {
        name: [list(map(add, *pair)) for pair in zip(streamed, found, strict=True)] for name, found in surfaces.items()
    }
    figures = []
    for group, cases in groups.items():
        ratio, measured = worst(cases)
        figures.append(Figure(f"Ten times the usual {group}", measured, f"at most {TARGET}", ratio <= TARGET))
    figures.insert(1, Figure("Ten times the usual answer, without the stream", worst(surfaces)[1]))
    return figures


if __name__ == "__main__":
    with model_process():
        for (group, name), (cpu, peak) in asyncio.run(measure(*sys.argv[1:])).items():
            print(
                f"CPU {cpu[1] / cpu[0]:5.1f} ({cpu[0] * 1000:6.1f} to {cpu[1] * 1000:6.1f} ms)  "
                f"memory {peak[1] / peak[0]:5.1f} ({peak[0] // 1000:4} to {peak[1] // 1000:5} KB)  {group}: {name}"
            )
