"""Where every surface hands in what people do. It always answers, and never raises for a sender's sake.

Each method returns once the event's effect is stored. A repeat of an `event_id` has none, and gets None.
With `reply`, a Toast or PrivateLink goes to that chat through the outbox, and is returned only if the store is away.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence

from taskcard.access.authorization import Right
from taskcard.access.rate_limit import RateLimit
from taskcard.errors import ListGone, StoreUnavailable
from taskcard.interactions import access, buttons, command_handlers, commands, messages, pairing, routing, screens
from taskcard.interactions.context import ChatReply, Declined, NotAdmitted, PlatformContext, RequestContext, Sender
from taskcard.interactions.extras import NO_EXTRAS, Extras
from taskcard.service import requests, teams
from taskcard.service.edits import Editor
from taskcard.service.events import Event, RepeatedEvent
from taskcard.service.lists import for_a_person
from taskcard.tasks import people
from taskcard.tasks.changes import Update
from taskcard.tasks.identity import Address, Scope
from taskcard.tasks.model import Driver, TaskList
from taskcard.tasks.refusal import Refusal
from taskcard.turns.messages import TurnRefused
from taskcard.views.actions import Action, Origin, Verb, read_action
from taskcard.views.components import Toast, UiResponse
from taskcard.views.errors import refused, store_is_away
from taskcard.views.parsing import split_verb
from taskcard.views.receipts import undoable

log = logging.getLogger(__name__)

ACTIONS_A_MINUTE = 120
MESSAGES_A_MINUTE = 20

Work = Callable[[RequestContext], Awaitable[UiResponse]]


class _Flooding(Declined):
    pass


class Dispatcher:
    def __init__(self, platform: PlatformContext) -> None:
        self.platform = platform
        self._actions = RateLimit(ACTIONS_A_MINUTE)
        self._messages = RateLimit(MESSAGES_A_MINUTE)
        # A public refusal spends the chat's budget, so a stranger or a flood gets only one now and then.
        self._public_refusals = RateLimit(1)

    async def press(
        self,
        sender: Sender,
        data: str,
        *,
        message_id: str | None = None,
        carried: Sequence[str] = (),
        event_id: str | None = None,
        reply: ChatReply | None = None,
    ) -> UiResponse:
        """A click.

        `message_id` is that of the public message that holds the button, if one does, and `carried` is the data of
        all the buttons that the platform says it holds.
        """

        async def work(context: RequestContext) -> UiResponse:
            action = _read(context, data)
            if action.verb is Verb.ALL:
                if action.key and not context.admission():
                    context, _, _ = await routing.recall_command(context, action.key)
                context.admit()
                return await screens.overview(context, action.page)
            if not action.list_id:
                return await routing.run_stored(context, action.key)
            if self.platform.cards and message_id and sender.conversation and action.place is Origin.CARD:
                self.platform.cards.saw_card(action.list_id, sender.conversation, message_id, carried)
            return await buttons.press(context, action)

        return await self._serve(sender, work, event_id, reply)

    async def submit(
        self, sender: Sender, data: str, text: str, *, event_id: str | None = None, reply: ChatReply | None = None
    ) -> UiResponse:
        """The answer to a Form. A refused one is a Toast with `refused` set, and has changed nothing."""

        async def work(context: RequestContext) -> UiResponse:
            action = _read(context, data)
            if action.list_id or action.verb is not Verb.ADD:
                return await buttons.submit(context, action, text)
            context, scope, _ = await routing.recall_command(context, action.key)
            return await command_handlers.add_tasks(*await access.enter_at(context, scope, Right.EDIT), text)

        return await self._serve(sender, work, event_id, reply)

    async def command(
        self,
        sender: Sender,
        text: str,
        *,
        private: bool,
        event_id: str | None = None,
        reply: ChatReply | None = None,
        beneath: bool = False,
        on_success: Callable[[], None] = lambda: None,
    ) -> UiResponse:
        """The text after `/tasks`. `private` says whether a Screen or a Form can be shown in answer.

        With `beneath`, it may be about the sender's list in any thread of the conversation.
        """

        async def work(context: RequestContext) -> UiResponse:
            if welcome := await pairing.take_code(context, text):
                return welcome
            answer = await routing.run(context, context.scope(), text, private=private, beneath=beneath)
            on_success()
            return answer

        return await self._serve(sender, work, event_id, reply, in_public=reply is not None or not private)

    async def own_lists(self, sender: Sender) -> UiResponse:
        """The sender's lists in all conversations, for a platform whose command cannot tell which one is meant."""

        async def work(context: RequestContext) -> UiResponse:
            context.admit()
            return await screens.own_lists(context)

        return await self._serve(sender, work)

    async def overview(self, sender: Sender) -> UiResponse:
        async def work(context: RequestContext) -> UiResponse:
            context.admit()
            return await screens.overview(context)

        return await self._serve(sender, work)

    async def add(self, sender: Sender, text: str, description: str, *, event_id: str | None = None) -> UiResponse:
        """From a surface that has a form of its own for new tasks."""

        async def work(context: RequestContext) -> UiResponse:
            context.admit()
            return await command_handlers.add_tasks(context, context.scope(), text, description)

        return await self._serve(sender, work, event_id)

    async def update(
        self,
        sender: Sender,
        list_id: str,
        wanted: Update,
        *,
        seen: Mapping[str, int] | None = None,
        event_id: str | None = None,
    ) -> UiResponse:
        """From a surface that has an editor of its own. `seen` has the fingerprints of the fields as it showed them."""

        def edit(editor: Editor) -> Toast:
            if editor.task_list.scope.platform != self.platform.name:
                raise ListGone("This list is another platform's.")
            editor.require(Right.MANAGE)
            text = self.platform.words.say("Saved #{id}.", id=editor.update(wanted, seen).id)
            return undoable(text, editor.task_list, self.platform.words, wanted.task_id)

        async def work(context: RequestContext) -> UiResponse:
            context.admit()
            return await context.change(list_id, edit)

        return await self._serve(sender, work, event_id)

    async def message(
        self,
        sender: Sender,
        text: str,
        *,
        event_id: str | None = None,
        message_id: str | None = None,
        reply: ChatReply | None = None,
        extras: Extras = NO_EXTRAS,
        in_public: bool = True,
    ) -> Toast | None:
        """A message to the agent, without the mention.

        Where a reply spends no chat's budget, turn `in_public` off, and no refusal is left unsaid.
        """

        async def work(context: RequestContext) -> UiResponse:
            return await pairing.take_code(context, text) or await messages.take(context, text, message_id, extras)

        limit = self._actions if extras.is_later_part else self._messages
        answer = await self._serve(sender, work, event_id, reply, limit, in_public=in_public)
        return answer if isinstance(answer, Toast) else None

    async def suggest(self, sender: Sender, text: str) -> list[routing.Suggestion]:
        """Completions for the text after `/tasks`."""
        context = self._context(sender)
        try:
            context.admit()
            task_list = await self._list_of(context.scope())
        except (Declined, StoreUnavailable):
            return []
        return await asyncio.to_thread(routing.suggestions, self.platform, text, task_list)

    async def talks_to_agent(self, user: str, conversation: str) -> bool:
        """Whether what this user writes there is for an agent even without a mention. Raises StoreUnavailable."""
        lists = self.platform.lists
        found = await self._heard_by(user, conversation)
        if found is None:
            return False
        turn = found.turn
        return turn.driver is not Driver.NOBODY or turn.is_pending or turn.unread or found.is_connected(lists.now())

    async def awaits_answer(self, user: str, conversation: str, written_at: float | None = None) -> bool:
        """Whether a question is open there, so that this user's words need no mention. Raises StoreUnavailable."""
        lists = self.platform.lists
        found = await self._heard_by(user, conversation)
        questions = (
            [request.id for request in found.open_requests(lists.now()) if request.tool is None] if found else []
        )
        if written_at is None:
            return bool(questions)
        asked = [await requests.get(lists, request_id) for request_id in questions]
        return any(request and request.created_at <= written_at for request in asked)

    async def is_on_team(self, user: str, conversation: str) -> bool:
        """Whether this user's words there reach a team list. Raises StoreUnavailable."""
        return await teams.team_reached(self.platform.lists, Scope(self.platform.name, user, conversation)) is not None

    def command_in(self, text: str) -> str | None:
        """The text after `tasks` in a message such as "tasks done 3", but only if all of it is a command."""
        (word, rest), command, bare = split_verb(text), self.platform.command, self.platform.command_word
        is_command = word in (command.lower(), bare.lower(), f"/{bare.lower()}") and commands.read_command(rest)
        return rest if is_command else None

    async def _list_of(self, own: Scope) -> TaskList | None:
        return await self.platform.lists.read(Address(await teams.scope_for(self.platform.lists, own)))

    async def _heard_by(self, user: str, conversation: str) -> TaskList | None:
        """A teammate's talk is for the people there, until they have once written to the agent."""
        found = await self._list_of(Scope(self.platform.name, user, conversation))
        member = people.find(found, user) if found else None
        return found if found and (found.scope.user == user or (member and member.wrote)) else None

    def _context(self, sender: Sender, event_id: str | None = None, reply: ChatReply | None = None) -> RequestContext:
        platform = self.platform
        return RequestContext(platform, sender, Event(platform.lists, platform.name, sender.user, event_id, reply))

    async def _serve(
        self,
        sender: Sender,
        work: Work,
        event_id: str | None = None,
        reply: ChatReply | None = None,
        limit: RateLimit | None = None,
        *,
        in_public: bool = False,
    ) -> UiResponse:
        context = self._context(sender, event_id, reply)
        try:
            with for_a_person():
                response = await self._respond(context, work, limit or self._actions, in_public=in_public)
                if response is not None and not self.platform.answers_repeats:
                    await context.event.finish(response)
        except RepeatedEvent:
            return None
        except StoreUnavailable as error:
            log.error("%s", error)
            return store_is_away(self.platform.words)
        return None if context.event.is_answered else response

    async def _respond(self, context: RequestContext, work: Work, limit: RateLimit, *, in_public: bool) -> UiResponse:
        platform, sender, say = self.platform, context.sender, self.platform.words.say
        try:
            if not limit.admits(sender.user, platform.lists.now()):
                raise _Flooding(say("That is too fast. The limit is {count} a minute.", count=limit.count))
            if platform.cards and sender.conversation:
                platform.cards.heard_from(sender.conversation)
            return await work(context)
        except (NotAdmitted, _Flooding) as refusal:
            if in_public and not self._public_refusals.admits(sender.user, platform.lists.now()):
                return None
            text = str(refusal)
        except (Declined, TurnRefused) as refusal:
            text = str(refusal)
        except Refusal as refusal:
            return refused(refusal, platform.words)
        except ListGone:
            text = str(context.outdated())
        except (RepeatedEvent, StoreUnavailable):
            limit.give_back(sender.user)  # or retries during an outage would be taken for a flood
            raise
        except Exception:
            log.exception("An action on %s failed", platform.name)
            text = say("Something went wrong on our side. Please try again.")
        return Toast(text, refused=True)


def _read(context: RequestContext, data: str) -> Action:
    action = read_action(data)
    if action is None:
        raise context.outdated()
    return action
