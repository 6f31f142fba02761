"""A message to the agent: what is stored of it, and whom it reaches."""

from dataclasses import replace

from taskcard.access.authorization import Right
from taskcard.briefing import heard
from taskcard.briefing.heard import Reason, Unread
from taskcard.interactions import access, runs
from taskcard.interactions import extras as fetching
from taskcard.interactions.context import Declined, RequestContext
from taskcard.interactions.extras import Extras, Fetched
from taskcard.service import replies, teams, threads
from taskcard.service.edits import Editor
from taskcard.tasks.identity import Scope
from taskcard.text import UNSTORABLE
from taskcard.turns.messages import MessageToAgent
from taskcard.views.components import Toast
from taskcard.views.status import short_name
from taskcard.views.teams import not_heard

_QUOTES_IN_A_NOTICE = 600  # bytes


async def take(context: RequestContext, text: str, message_id: str | None, extras: Extras) -> Toast | None:
    readers = await runs.readers(context, context.scope()) if context.admission() else []
    context = replace(context, run=readers[0].address if readers else None)
    context, scope = await access.enter_at(context, context.scope(), Right.TALK)
    platform, admission, say = context.platform, context.admit(), context.platform.words.say
    fetched = await _fetched(context, scope, extras)
    said = UNSTORABLE.sub("\ufffd", "\n\n".join([text.strip(), *fetched.spoken])).strip()
    if not (said or fetched.quotes or fetched.files or fetched.earlier):
        if any(each.name for each in fetched.unread):
            return Toast(fetching.explain(fetched.unread, platform.words), refused=True)
        return Toast(say("Tell me what to do, or see {command} help.", command=platform.command))
    quotes = heard.context_of((), fetched.quotes[:1], fetched.unread[:2], _QUOTES_IN_A_NOTICE)
    if len(readers) > 1:
        return await runs.ask_which(context, readers, said, quotes)

    def edit(editor: Editor) -> Toast | None:
        change, task_list = editor.change, editor.task_list
        if editor.teammate and (task_list.is_connected(change.now) or task_list.driver.is_outside):
            # It runs on its user's own machine, where we cannot hold it to a teammate's rights.
            raise Declined(
                say(
                    "This list's agent belongs to {name} and hears only them, so this was not delivered. "
                    "You can hold tasks or stop it, and {command} mine gives you an agent of your own.",
                    name=short_name(task_list.user_name),
                    command=platform.command,
                )
            )
        runs.check_reads(context, editor)
        names = [f"📎 {file.name}" for file, _ in fetched.files]
        closed_request = editor.wrote(said or " ".join(names))
        replies.keep_persons_message(change, "\n".join(filter(None, [said, *names])))
        if Unread(None, Reason.NO_ACCESS) in fetched.unread and not threads.first_refusal(change):
            unread = [each for each in fetched.unread if each.name]
        else:
            unread = fetched.unread
        notes = [fetching.explain(unread, platform.words)] if unread else []
        if closed_request and not task_list.driver.is_hosted:
            pass  # whoever asked gets the words with the decision
        elif task_list.is_connected(change.now):
            editor.tell_outside_agent(said, quotes)
            # With no card, there is no other place for the receipt.
            notes += [] if task_list.shows_card else [say("Your agent will get this when it next checks in.")]
        elif platform.turns is None:
            raise Declined(
                say(
                    "No model is set, so I cannot answer. Whoever runs me can set TASKCARD_MODEL. "
                    "Lists work all the same: see {command} help.",
                    command=platform.command,
                )
            )
        else:
            frames = [heard.context_of(fetched.earlier, fetched.quotes, unread)]
            if len(fetched.quotes) > heard.QUOTES_SHOWN:
                counts = {"limit": heard.QUOTES_SHOWN, "total": len(fetched.quotes)}
                notes.append(say("The agent gets only the first {limit} of these {total} quoted messages.", **counts))
            if other := teams.unheard_by(change):
                frames.append(heard.other_agent(other.name))
                notes.append(not_heard(other.name, platform.words, platform.command, is_team=other.team))
            if task_list.team:
                frames.append(heard.writer(editor.person.name, is_user=editor.teammate is None))
            framed, files = "\n\n".join(filter(None, frames)), tuple(fetched.files)
            message = MessageToAgent(said, admission, message_id, framed, files, extras.more_follows, editor.teammate)
            platform.turns.submit(change, message)
            if fetched.has_read_thread and message_id:
                threads.mark_read(change, message_id)
        return Toast(" ".join(notes)) if notes else None

    return await context.change(context.address(scope), edit, create=True)


async def _fetched(context: RequestContext, scope: Scope, extras: Extras) -> Fetched:
    platform = context.platform
    reads_thread = extras.read_earlier is not None and platform.read_threads
    if platform.turns is None or not (extras.files or reads_thread):
        return fetching.without_fetching(extras)
    await context.event.refuse_repeat()
    task_list = await platform.lists.read(context.address(scope))
    if task_list and task_list.is_connected(platform.lists.now()):
        return fetching.without_fetching(extras)
    read_until = await threads.read_until(platform.lists, scope) if reads_thread else None
    return await fetching.fetch(extras, read_until, read_threads=reads_thread)
