import pytest
from pydantic import ValidationError

from taskcard.access.allow import Admission
from taskcard.access.permissions import BROAD_DAILY_TURNS, Permissions, Rights
from taskcard.tasks.identity import Scope

ANN = Scope("slack", "U1", "T1/C1")
TOOLS = ["TaskCreate", "TaskDelete", "Delegate", "files_read", "files_write"]


def allowed(permissions, admission):
    rights = Permissions(**permissions).for_user(ANN, admission)
    return [tool for tool in TOOLS if rights.allows(tool)], rights.daily_turns


def test_by_default_only_named_people_get_more_than_the_task_tools():
    assert allowed({}, Admission.NAMED) == (TOOLS, None)
    assert allowed({}, Admission.BROAD) == (["TaskCreate", "TaskDelete"], BROAD_DAILY_TURNS)
    assert allowed({"users": {"slack:U1": {"allow": "*"}}}, None) == ([], 0)


def test_a_user_replaces_allow_and_adds_to_deny_whatever_the_letter_case():
    permissions = {
        "broad": {"deny": ["*_WRITE"]},
        "users": {" Slack: u1 ": {"allow": "task*, files_*", "deny": ["taskdelete"], "daily_turns": "unlimited"}},
    }
    assert allowed(permissions, Admission.BROAD) == (["TaskCreate", "files_read"], None)


@pytest.mark.parametrize(
    "permissions",
    [
        {"named": {"denny": ["x"]}},
        {"named": {"deny": ["files.write"]}},
        {"broad": {"daily_turns": -1}},
        {"users": {"telegram:@ann": {}}},
        {"users": {"slack:*": {}}},
        {"users": {"slack:U1": {}, "slack:u1": {}}},
    ],
)
def test_a_restriction_that_could_never_apply_is_an_error(permissions):
    with pytest.raises(ValidationError):
        Permissions(**permissions)


@pytest.mark.parametrize(
    ("tool", "arguments", "denied"),
    [
        ("TaskDelete", {"taskId": "1"}, "TaskDelete"),
        ("TaskUpdate", {"taskId": "1", "status": "deleted"}, "TaskDelete"),
        ("TaskUpdate", '{"id": 1, "status": "Deleted"}', "TaskDelete"),
        ("TaskUpdate", {"taskId": "1", "status": "completed"}, None),
        ("TaskUpdate", "{broken", None),
    ],
)
def test_an_update_is_no_way_round_a_denied_delete(tool, arguments, denied):
    assert Rights(("*",), ("TaskDelete",)).denied_tool(tool, arguments) == denied


@pytest.mark.parametrize(
    ("allow", "deny", "expected"),
    [
        ("*", "files_write", True),
        ("*_read", "none", True),
        ("files_read", "none", True),
        ("f?les_*", "none", True),
        ("Task*", "none", False),
        ("files-old_*", "none", False),
        ("*", "files_*", False),
    ],
)
def test_whether_a_server_concerns_a_user(allow, deny, expected):
    assert Rights((allow,), (deny,)).may_allow("files_") is expected


def test_allowing_the_task_tools_opens_no_server_whose_name_starts_alike():
    rights = Permissions(broad={"allow": ["Task*", "tasks_*"]}).for_user(ANN, Admission.BROAD)
    assert all(map(rights.allows, ["TaskCreate", "TaskDelete", "tasks_add"]))
    assert not rights.allows("taskmaster_run") and not rights.may_allow("taskmaster_")


@pytest.mark.parametrize("pattern", ["my_files_*", "my-files_*", "My_Files*"])
def test_a_denial_holds_however_the_servers_name_is_spelt(pattern):
    rights = Permissions(named={"deny": [pattern]}).for_user(ANN, Admission.NAMED)
    assert not rights.allows("my-files_write") and not rights.may_allow("my-files_")
    assert rights.allows("files_write")
