import pytest
from markdown_it import MarkdownIt

from taskcard import Person, Scope
from tests.core.lists import create, task, update
from tests.fakes.serving import taskcard

pytestmark = pytest.mark.slow

WHOSE = ("--platform", "slack", "--user", "U1", "--conversation", "T1/C1")
MARKUP = r"*Fix* [it](x) <b> `a_b` &amp; \ ~~no~~"


async def test_a_list_in_each_format(tmp_path, service):
    tasks = service.tasks(Scope("slack", "U1", "T1/C1"))
    await create(
        tasks, task("Test", description="zz-private"), task(MARKUP, owner="山田"), task("Ship", blockedBy=["$2"])
    )
    await update(tasks, 1, status="completed")
    await tasks.call("TaskUpdate", {"taskId": 3, "held": True}, actor=Person("Ann"))
    table, as_json, markdown = [
        await taskcard(tmp_path, "tasks", *WHOSE, *flags) for flags in ([], ["--format", "JSON"], ["--format=markdown"])
    ]
    assert table.out.splitlines() == [
        "ID  STATUS     BLOCKED BY  OWNER  SUBJECT",
        "1   completed  -           -      Test",
        f"2   pending    -           山田   {MARKUP}",
        "3   held       2           -      Ship",
    ]
    assert as_json.json["tasks"] == (await tasks.call("TaskList")).data["tasks"]
    lines = [token for token in MarkdownIt("js-default").parse(markdown.out) if token.type == "inline"]
    assert [[(part.type, part.content) for part in line.children] for line in lines] == [
        [("text", "[x] 1. Test")],
        [("text", f"[ ] 2. {MARKUP} · 山田")],
        [("text", "[ ] 3. Ship · held · blocked by 2")],
    ]


async def test_with_no_flags_it_is_the_whole_of_the_latest_terminal_conversation(tmp_path, service, clock):
    await create(service.tasks(Scope("terminal", "ann", "old")), task("Old"))
    clock.advance(minutes=1)
    await create(service.tasks(Scope("terminal", "ann", "new")), *(task(f"Step {n}") for n in range(250)))
    done = await taskcard(tmp_path, "tasks", "--format", "json", env={"LOGNAME": "ann"})
    assert len(done.json["tasks"]) == 250
    nobodys = await taskcard(tmp_path, "tasks", env={"LOGNAME": "bob"})
    assert (nobodys.code, nobodys.out) == (2, "") and "no terminal conversation of bob's" in nobodys.err


async def test_an_empty_list_prints_nothing_but_a_notice(tmp_path):
    done = await taskcard(tmp_path, "tasks", *WHOSE)
    assert (done.code, done.out) == (0, "") and "no tasks" in done.err


async def test_the_chat_refuses_a_pipe(tmp_path):
    done = await taskcard(tmp_path, "chat")
    assert done.code == 2 and "needs a terminal" in done.err


async def test_markdown_pings_nobody_and_links_nothing_on_a_forge(tmp_path, service):
    await create(service.tasks(Scope("terminal", "ann", "one")), task("Ask @bob about #1"))
    done = await taskcard(tmp_path, "tasks", "--format", "markdown", env={"LOGNAME": "ann"})
    assert "Ask @\u2060bob about #\u20601" in done.out


async def test_failed_skipped_and_unapproved_tasks_say_so(tmp_path, service):
    tasks = service.tasks(Scope("slack", "U1", "T1/C1"))
    await create(tasks, task("Build"), task("Lint"), task("Ship", held=True), task("Pack"))
    await update(tasks, 1, failure="No *disk*")
    await update(tasks, 4, status="failed")
    await tasks.call("TaskUpdate", {"taskId": 2, "skipped": True}, actor=Person("Ann"))
    table, markdown = [await taskcard(tmp_path, "tasks", *WHOSE, *flags) for flags in ([], ["--format=markdown"])]
    assert [line.split()[1] for line in table.out.splitlines()[1:]] == ["failed", "skipped", "needs_approval", "failed"]
    assert markdown.out.splitlines() == [
        r"- [ ] 1\. Build · failed · No \*disk\*",
        r"- [x] 2\. Lint · skipped",
        r"- [ ] 3\. Ship · needs approval",
        r"- [ ] 4\. Pack · failed",
    ]
