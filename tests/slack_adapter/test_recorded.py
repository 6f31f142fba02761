"""Payloads recorded from the live service, with our ids and button data put in place of theirs."""

import json
import re

import pytest

from taskcard.access.allow import AllowList
from taskcard_slack import modals
from tests.contract.acts import SECRET, card, contents, plan, walk
from tests.fakes.specs import require_spec

pytestmark = pytest.mark.slow


@pytest.fixture
async def recorded(stage, slack):
    await stage.restart(allow=AllowList.parse("slack:*"))
    ours = {"T00FAKE": slack.team_id, "U00FAKEUSER": slack.ann.id, "U00FAKEBOT": slack.bot_user_id}
    ours["C00FAKECHAN"] = slack.general.id

    def load(file, name):
        text = json.dumps(require_spec(f"slack/payloads/{file}.json")[name])
        payload = json.loads(re.sub(rf"({'|'.join(ours)})\w+", lambda match: ours[match[1]], text))
        # No answer may go to a recorded address.
        return payload | {
            key: value for key, value in slack.api.grant(slack.ann.id, slack.general.id).items() if key in payload
        }

    return load


async def replay(stage, payload):
    kind = "events_api" if "event" in payload else "slash_commands" if "command" in payload else "interactive"
    ack = await stage.slack.delivery.send(kind, payload)
    await stage.handled()
    assert ack.acked
    return ack


@pytest.mark.parametrize(
    ("file", "text"), [("actions", "Test"), ("modals", "Hello"), ("member-joined-channel", "test")]
)
async def test_a_mention_starts_a_turn_in_its_thread(stage, recorded, file, text):
    payload = recorded(file, "mention")
    await replay(stage, payload)
    [prompt] = stage.turns.prompts
    assert (prompt.text, prompt.scope) == (text, stage.scope(stage.ann, f"T0HOME/C0GENERAL/{payload['event']['ts']}"))


@pytest.mark.parametrize(
    ("file", "name"),
    [
        *(("actions", name) for name in ("action", "reaction", "staticSelectAction", "radioButtonsAction")),
        *(("modals", name) for name in ("action", "viewSubmission", "ephemeralAction", "ephemeralViewSubmission")),
        ("slash-commands", "viewSubmission"),
        ("member-joined-channel", "memberJoinedChannel"),
    ],
)
async def test_what_is_not_ours_is_acknowledged_and_changes_nothing(stage, slack, recorded, file, name):
    assert (await replay(stage, recorded(file, name))).payload == {}
    assert (slack.history, stage.turns.prompts) == ([], [])


@pytest.mark.parametrize(("file", "name"), [("actions", "action"), ("modals", "action"), ("modals", "ephemeralAction")])
async def test_a_click_with_our_data_is_obeyed(stage, slack, recorded, file, name):
    tasks = await plan(stage)
    seen = await card(stage)
    for label in ("Done 2", "Manage"):
        payload = recorded(file, name)
        payload["container"] |= {"message_ts": seen.id, "thread_ts": seen.native.thread_ts}
        payload["actions"][0] |= dict.fromkeys(("action_id", "value"), seen.buttons[label])
        await replay(stage, payload)
    assert not (await contents(tasks))[2].is_open
    assert SECRET in slack.ann.modal.visible_text


@pytest.mark.parametrize(
    ("file", "name"),
    [("modals", "viewSubmission"), ("modals", "ephemeralViewSubmission"), ("slash-commands", "viewSubmission")],
)
async def test_a_submission_of_our_form_is_obeyed(stage, recorded, file, name):
    tasks = await plan(stage)
    form, payload = (await walk(stage, "Manage", "More 2…", "Rename")).native, recorded(file, name)
    [typed] = next(iter(payload["view"]["state"]["values"].values())).values()
    payload["view"] |= {key: form.args[key] for key in ("callback_id", "private_metadata")}
    payload["view"] |= {"id": form.id, "state": {"values": {modals.FIELD: {modals.FIELD: typed}}}}
    assert (await replay(stage, payload)).response_action == "update"
    assert (await contents(tasks))[2].subject == "Hello!"


@pytest.mark.parametrize(("name", "says"), [("slashCommand", "no tasks"), ("slashCommandWithArgs", "not a command")])
async def test_a_slash_command_is_answered_in_private(stage, slack, recorded, name, says):
    await replay(stage, recorded("slash-commands", name))
    assert says in slack.ann.seen[-1].visible_text
    assert slack.public_history == []
