"""Who is asked about, how often, and which answers revoke."""

import pytest
from sqlalchemy import event

from taskcard import Scope
from taskcard.access.allow import AllowList
from taskcard.delivery.delivery import Delivery
from taskcard.delivery.errors import ChatGone, NotAllowed, RetryAfter, Unavailable
from taskcard.i18n import words_for
from taskcard.platform.memberships import PAUSE_SECONDS, POLL_SECONDS, Membership, MembershipChecks
from taskcard.service import tokens
from taskcard.service.edits import Editor
from taskcard.service.leases import Lease
from taskcard.service.lists import open_lists
from taskcard.store import tokens as stored
from taskcard.tasks.identity import Address, Person
from taskcard.tasks.runs import RunState

LEFT = Membership(False)


class Plain:
    platform = "chat"

    def budgets(self, call, conversation):
        return ()


class Knowing(Plain):
    """Each request takes the next of `answers`, and the last one stays."""

    def __init__(self, *answers):
        self.answers, self.asked = list(answers), []

    async def membership(self, user, conversation, lookups):
        return await lookups.get(self._request, user)

    async def _request(self, user):
        self.asked.append(user)
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        if isinstance(answer, Exception):
            raise answer
        return answer


def checks(lists, transport, allow="chat:staff", deny=""):
    allowed = AllowList.parse(allow).without(AllowList.parse(deny))
    return MembershipChecks(lists, allowed, Delivery(lists, transport, words_for("en")), transport, "members")


async def connect(lists, user="ann", conversation="room", platform="chat"):
    def edit(change):
        change.task_list.groups = (conversation, "staff")
        return tokens.issue_in(change, seconds=None)

    return await lists.change(Address(Scope(platform, user, conversation)), edit, create=True)


@pytest.mark.parametrize(
    ("allow", "deny", "answer", "is_asked", "is_kept"),
    [
        ("chat:staff", "", Membership(True, ("room", "staff", "new")), True, True),
        ("chat:staff chat:new", "", Membership(True, ("room", "new")), True, True),
        ("chat:staff", "", Membership(True, ("room",)), True, False),
        ("chat:room", "", Membership(True), True, True),
        ("chat:room", "", LEFT, True, False),
        ("chat:staff", "", Membership(False, ("room", "staff")), True, False),
        ("chat:*", "", LEFT, True, False),
        ("chat:*", "chat:barred", Membership(True, ("room", "barred")), True, False),
        ("chat:ann", "chat:barred", Membership(True, ("room", "barred")), True, False),
        ("chat:ann", "chat:barred", LEFT, True, True),
        ("chat:ann", "other:barred", LEFT, False, True),
        # The settings refuse these two already, and may be put right.
        ("chat:bob", "", LEFT, False, True),
        ("chat:staff", "chat:ann", LEFT, False, True),
    ],
)
async def test_what_revokes(lists, allow, deny, answer, is_asked, is_kept):
    secret, _ = await connect(lists)
    await checks(lists, transport := Knowing(answer), allow, deny).check_if_due()
    assert (bool(transport.asked), bool(await tokens.find(lists, secret))) == (is_asked, is_kept)


async def test_all_of_a_lists_tokens_and_runs_end_as_at_a_disconnect(lists):
    (_, token), _ = await connect(lists), await connect(lists)
    run = await tokens.find(lists, await tokens.start_run(lists, token, "Deploy", is_agent=False))
    await lists.change(token.list_id, lambda c: Editor(lists, c, Person("Ann", "ann")).tell_outside_agent("Hello", ""))
    assert any(notice.is_message for notice in (await lists.read(token.list_id)).notices)
    await checks(lists, Knowing(LEFT)).check_if_due()
    after = await lists.read(token.list_id)
    assert await tokens.live(lists) == []
    assert (after.connected_until, after.groups) == (None, ())
    assert not any(notice.is_message for notice in after.notices)
    assert (await lists.read(run.list_id)).run.state is RunState.STOPPED


@pytest.mark.parametrize(
    "error", [Unavailable("503"), NotAllowed("scope"), ChatGone("out"), RetryAfter(600), KeyError()]
)
async def test_a_failure_revokes_nothing_and_shields_nobody_else(lists, error, caplog):
    await connect(lists, "ann", "a")
    await connect(lists, "bob", "b")
    await checks(lists, Knowing(error, LEFT)).check_if_due()
    assert [token.scope.user for token in await tokens.live(lists)] == ["ann"]
    assert type(error).__name__ in caplog.text


async def test_an_answer_is_shared_within_a_round(lists):
    for conversation in "abc":
        await connect(lists, conversation=conversation)
    await checks(lists, transport := Knowing(Membership(True))).check_if_due()
    assert transport.asked == ["ann"]


async def test_someone_who_is_back_by_the_second_question_keeps_their_tokens(lists):
    secret, _ = await connect(lists)
    await checks(lists, Knowing(LEFT, Membership(True))).check_if_due()
    assert await tokens.find(lists, secret)


@pytest.fixture
async def any_lists(any_database_url, clock):
    async with open_lists(any_database_url, now=clock.seconds) as lists:
        yield lists


async def test_servers_share_one_round_in_under_five_minutes(any_lists, clock):
    lists = any_lists
    await connect(lists)
    await connect(lists, "bob", platform="other")
    transport = Knowing(Membership(True))
    for seconds, asked in ((0, 1), (PAUSE_SECONDS - 1, 1), (1, 2)):
        clock.advance(seconds=seconds)
        for _ in range(2):
            await checks(lists, transport, "chat:staff other:staff").check_if_due()
        assert transport.asked == ["ann"] * asked
    assert PAUSE_SECONDS + POLL_SECONDS < 300


async def test_a_platform_that_cannot_tell_keeps_its_tokens(lists):
    secret, _ = await connect(lists)
    await checks(lists, Plain()).check_if_due()
    assert await tokens.find(lists, secret)


async def test_a_round_reads_only_the_lists_that_have_tokens(lists):
    def plan(connection):
        made = []
        event.listen(connection, "before_cursor_execute", lambda *call: made.append(call[2:4]), once=True)
        stored.live_on(connection, 0, "chat")
        [(statement, values)] = made
        return [row[-1] for row in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", values)]

    steps = await lists.database.read(plan)
    [of_lists] = [step for step in steps if "taskcard_lists" in step]
    assert of_lists.startswith("SEARCH") and of_lists.endswith("(id=?)"), steps


@pytest.mark.parametrize(("seconds_a_request", "renewals"), [(0, 0), (POLL_SECONDS, 9)])
async def test_a_round_renews_its_lease_as_time_passes_and_not_for_each_token(
    lists, clock, monkeypatch, seconds_a_request, renewals
):
    class Slow(Plain):
        async def membership(self, user, conversation, lookups):
            clock.advance(seconds=seconds_a_request)
            return Membership(True)

    for number in range(10):
        await connect(lists, f"user{number}")
    taken, take = [], Lease.take
    monkeypatch.setattr(Lease, "take", lambda lease: taken.append(lease) or take(lease))
    await checks(lists, Slow()).check_if_due()
    await checks(lists, second := Knowing(Membership(True))).check_if_due()
    assert (taken.count(taken[0]), second.asked) == (1 + renewals, [])
