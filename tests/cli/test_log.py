import pytest

from taskcard import Person, Scope
from tests.cli.test_tasks import WHOSE
from tests.core.lists import create, update
from tests.fakes.serving import taskcard


async def test_the_log_as_a_table_and_as_json(tmp_path, service):
    tasks = service.tasks(Scope("slack", "U1", "T1/C1"))
    await create(tasks, "Test")
    await update(tasks, 1, description="private too")
    await update(tasks, 1, Person("Ann"), held=True)
    table, as_json = [await taskcard(tmp_path, "log", *WHOSE, *flags) for flags in ([], ["--format", "JSON"])]
    heading, added, _, held = table.out.splitlines()
    assert heading.split() == ["WHEN", "WHO", "WHAT"] and "agent" in added and "Ann (U1)" in held and "Test" in held
    records = as_json.json["records"]
    assert [(r["kind"], r["by"]) for r in records] == [
        *[("added", None), ("changed", None), ("changed", {"user": "U1", "name": "Ann"})]
    ]
    assert records[1]["tasks"] == [
        {"id": "1", "subject": "Test", "before": {"description": None}, "after": {"description": None}}
    ]
    assert "private" not in table.out + as_json.out


@pytest.mark.slow
async def test_an_empty_log_prints_nothing_but_a_notice(tmp_path):
    done = await taskcard(tmp_path, "log", *WHOSE)
    assert (done.code, done.out) == (0, "") and "Nothing has happened" in done.err
