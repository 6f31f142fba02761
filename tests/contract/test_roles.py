"""Every role against every action. Each cell is judged by what happened to the list, or by what was shown."""

from dataclasses import replace

import pytest

from taskcard.access.allow import AllowList
from taskcard.tasks.identity import Person
from taskcard.tasks.model import Driver
from taskcard.views.actions import Verb, read_action
from tests.contract.acts import SECRET, RecordedTurns, card, in_background, plan, secret_task, session, until_asked
from tests.contract.test_requests import may_run
from tests.core.lists import PersonAt, stored

pytestmark = pytest.mark.slow

TABLE = """
             user  shared  team  assignee  approver  moderator  bystander  stranger  denied
approve_call  x      .      .       .         x          .          .         .        .
tick_own      x      x      x       x         .          .          .         .        .
undo          x      x      x       x         .          .          .         .        .
tick_any      x      x      x       .         .          .          .         .        .
hold          x      x      x       .         .          .          .         .        .
sign_off      x      x      .       .         .          .          .         .        .
take          x      .      x       .         .          .          .         .        .
rename        x      .      x       .         .          .          .         .        .
panel         x      .      x       .         .          x          .         .        .
log           x      .      x       .         .          x          .         .        .
description   x      .      .       .         .          .          .         .        .
delete        x      .      .       .         .          .          .         .        .
title         x      .      .       .         .          .          .         .        .
add           x      .      x       .         .          .          .         .        .
talk          x      .      x       .         .          .          .         .        .
stop          x      .      x       .         .          x          .         .        .
close         x      .      .       .         .          x          .         .        .
make_team     x      .      .       .         .          .          .         .        .
"""
ROLES, *ROWS = (line.split() for line in TABLE.strip().splitlines())
OWN, ANY, HELD, UNSIGNED, TAKEN, RENAMED, DELETED = range(2, 9)


class Actions:
    """What one person tries on Ann's list. Each returns whether it worked."""

    def __init__(self, stage, tasks, member, approvers, shown_card):
        self.stage, self.tasks, self.member, self.approvers, self.card = stage, tasks, member, approvers, shown_card
        self.answers = []

    async def press(self, seen, label=None, data=None):
        self.answers.append(await self.stage.press(self.member, seen, label, data=data))
        return self.answers[-1]

    async def follow(self, seen, label):
        return await self.press(seen, label) if label in seen.buttons else seen

    async def forge(self, verb, task=0):
        """A button that the card lacks must be refused too."""
        action = replace(read_action(self.card.buttons[f"Done {ANY}"]), verb=verb, task=task)
        await self.press(self.card, data=action.data)
        return await stored(self.tasks)

    async def command(self, text):
        self.answers.append(await self.stage.command(self.member, text))
        return await stored(self.tasks)

    async def approve_call(self):
        async with in_background(may_run(self.tasks, "{}", self.approvers)) as runs:
            await until_asked(self.stage, self.tasks, runs)
            request = next(each for each in self.stage.messages() if "Deny 1" in each.buttons)
            await self.follow(await self.press(request, "Review 1"), "Approve 1")
            if (await stored(self.tasks)).open_requests(self.stage.lists.now()):
                await self.stage.press(self.stage.ann, request, "Deny 1")
                return False
            return await runs

    async def tick_own(self):
        return not (await self.forge(Verb.DONE, OWN)).tasks[OWN].is_open

    async def undo(self):
        if (await stored(self.tasks)).tasks[OWN].is_open:  # then there is only Ann's change to aim at
            await self.stage.command(self.stage.ann, f"done {OWN}")
        return (await self.command("undo")).tasks[OWN].is_open

    async def tick_any(self):
        return not (await self.forge(Verb.DONE, ANY)).tasks[ANY].is_open

    async def hold(self):
        return (await self.forge(Verb.HOLD, HELD)).tasks[HELD].held_by is not None

    async def sign_off(self):
        return not (await self.forge(Verb.APPROVE, UNSIGNED)).tasks[UNSIGNED].sign_off

    async def take(self):
        return (await self.forge(Verb.TAKE, TAKEN)).tasks[TAKEN].assignee == self.member.id

    async def rename(self):
        return (await self.command(f"rename {RENAMED} Other")).tasks[RENAMED].subject == "Other"

    async def panel(self):
        return (await self.press(self.card, "Manage")).kind == "screen"

    async def log(self):
        return "just now" in (await self.follow(self.answers[-1], "Log")).text

    async def description(self):
        await self.follow(await self.press(self.card, "Manage"), "More 2…")
        await self.forge(Verb.TASK, OWN)
        return any(SECRET in answer.text for answer in self.answers)

    async def delete(self):
        await self.command(f"delete {DELETED}")
        await self.follow(self.answers[-1], "Delete")
        return DELETED not in (await stored(self.tasks)).tasks

    async def title(self):
        return (await self.command("title Outage")).title == "Outage"

    async def add(self):
        return any(task.subject == "Extra" for task in (await self.command("add Extra")).tasks.values())

    async def talk(self):
        self.answers.append(await self.stage.say(self.member, "Wait"))
        return any(prompt.scope == self.stage.scope(self.stage.ann) for prompt in self.stage.turns.prompts)

    async def stop(self):
        await session(self.stage, Driver.HOSTED).begin_turn()
        return bool((await self.forge(Verb.STOP)).turn.stopping)

    async def close(self):
        return (await self.forge(Verb.CLOSE)).closed

    async def make_team(self):
        await self.stage.command(self.stage.ann, "unshare")
        return (await self.forge(Verb.TEAM)).team


async def cast(stage, role):
    """Bob's standing. A stranger meets a team list, and whoever is denied has every other role too."""
    ann, bob = stage.ann, stage.bob
    if role == "shared":
        await stage.command(ann, "share")
    if role in ("team", "stranger", "denied"):
        await stage.press(ann, await stage.command(ann, "team"), "Confirm")
    if role in ("assignee", "denied"):
        await PersonAt(stage.lists, stage.scope(ann), Person(ann.name, ann.id)).assign([OWN], Person(bob.name, bob.id))
    if role in ("moderator", "denied"):
        await stage.make_moderator(bob)


@pytest.mark.parametrize("role", ROLES)
async def test_what_each_role_can_do(stage_class, service, role):
    async with stage_class(service, turns=RecordedTurns()) as stage:
        ann, bob = (AllowList.parse(f"{stage.platform}:{each.id}").entries for each in (stage.ann, stage.bob))
        allowed = ann if role in ("approver", "moderator", "stranger") else ann | bob
        await stage.restart(allow=AllowList(allowed, denied=bob if role == "denied" else frozenset()))
        tasks = await plan(stage, "Run", "Own", "Any", "Hold", secret_task("Sign", held=True), "Take", "Name", "Drop")
        shown_card = await card(stage)
        await cast(stage, role)
        approvers = (stage.ann.id, stage.bob.id) if role in ("approver", "denied") else None
        actions = Actions(stage, tasks, stage.ann if role == "user" else stage.bob, approvers, shown_card)

        worked = {name: await getattr(actions, name)() for name, *_ in ROWS}

        assert worked == {name: cells[ROLES.index(role)] == "x" for name, *cells in ROWS}
        assert any(SECRET in answer.text for answer in actions.answers) == (role == "user")
        assert SECRET not in stage.ever_public()
