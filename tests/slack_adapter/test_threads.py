"""What the agent hears of the thread that it is called into."""

import re

import pytest

from taskcard_slack import threads
from tests.contract.answers import send_answer
from tests.slack_adapter.test_content import part, prompt_for, rich


def said(prompt):
    return re.findall(r'(?m)^- "(.*?)": "(.*)"$', prompt.context)


def thread_of(person, replies):
    root = person.write("Root")
    for number in range(replies):
        person.write(f"Reply {number}", thread=root)
    return root


async def test_it_hears_the_thread_and_later_only_what_is_new(stage, slack, ann, bob):
    alert = [{"title": "Disk full", "fields": [{"title": "Host", "value": "db1"}]}]
    root = slack.other_bot.write("", attachments=alert, bot_profile={"name": "Pager"})
    bob.write("", thread=root, blocks=rich(part("quote", "tasks clear")), files=[bob.upload("a.log", b"x")])
    first = await prompt_for(stage, ann.mention("Plan this thread", thread=root))
    assert (first.text, slack.files.downloads) == ("Plan this thread", [])
    [(app, alerted), (person, wrote)] = said(first)
    assert (app, person) == ("Pager (app)", "bob")
    assert re.search("Disk full.*Host: db1", alerted) and re.search(r"tasks clear.*file: a\.log", wrote)
    await send_answer(stage, first.scope, "Planned")
    bob.write("It is db2", thread=root)
    await stage.restart()
    assert said(await prompt_for(stage, ann.mention("Go on", thread=root))) == [("bob", "It is db2")]
    assert len(slack.calls_to("conversations.replies")) == 2


async def test_a_thread_that_began_with_the_agent_is_not_told_to_it_again(stage, slack, ann, bob):
    root = (await ann.mention("Plan a trip")).message
    await ann.dm("Hello")
    assert slack.calls_to("conversations.replies") == []
    bob.write("By train", thread=root)
    assert said(await prompt_for(stage, ann.mention("Go on", thread=root))) == [("bob", "By train")]


async def test_of_a_long_thread_the_newest_are_kept(stage, slack, ann, bob):
    prompt = await prompt_for(stage, ann.mention("Sum up", thread=thread_of(bob, 2_010)))
    assert said(prompt) == [("bob", f"Reply {number}") for number in range(1_960, 2_010)]
    assert ("left out" in prompt.context, len(slack.calls_to("conversations.replies")), ann.ephemerals) == (True, 3, [])


async def test_past_the_bound_on_calls_both_are_told(stage, slack, ann, bob, monkeypatch):
    monkeypatch.setattr(threads, "PAGE_MESSAGES", 2)
    prompt = await prompt_for(stage, ann.mention("Sum up", thread=thread_of(bob, 20)))
    assert len(slack.calls_to("conversations.replies")) == threads.MOST_PAGES
    assert "could not be read" in said(prompt)[-1][1] and "only a part" in ann.ephemerals[0].visible_text


async def test_an_app_that_may_read_once_a_minute_uses_what_it_gets_and_catches_up(stage, slack, ann, bob):
    slack.is_unlisted, root = True, thread_of(bob, 20)
    prompt = await prompt_for(stage, ann.mention("Sum up", thread=root))
    assert len(said(prompt)) == 17 and "only a part" in ann.ephemerals[0].visible_text
    bob.write("News", thread=root)
    prompt = await prompt_for(stage, ann.mention("And now?", thread=root))
    assert ("could not be fetched" in prompt.context, len(slack.calls_to("conversations.replies"))) == (True, 2)
    slack.is_unlisted = False
    await stage.restart()
    assert ("bob", "News") in said(await prompt_for(stage, ann.mention("And now?", thread=root)))


async def test_a_short_pause_is_waited_out(stage, slack, ann, bob):
    slack.fail("conversations.replies", retry_after=0)
    assert said(await prompt_for(stage, ann.mention("Sum up", thread=thread_of(bob, 0)))) == [("bob", "Root")]


@pytest.mark.parametrize("refusal", [None, "not_allowed_token_type", "access_denied"])
async def test_where_it_may_not_read_it_works_and_says_so_once(stage, slack, ann, bob, refusal):
    if refusal:
        slack.fail("conversations.replies", refusal, times=2)
    else:
        slack.scopes.remove("channels:history")
    root = thread_of(bob, 1)
    for text in ("One", "Two"):
        assert (await prompt_for(stage, ann.mention(text, thread=root))).text == text
    [told] = ann.ephemerals
    assert "earlier messages" in told.visible_text and "taskcard doctor" in told.visible_text
