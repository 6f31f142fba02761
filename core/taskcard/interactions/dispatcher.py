"""The desk that every chat adapter talks to. It always answers, and never raises for a visitor's sake."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from taskcard.access.rate_limit import RateLimit
from taskcard.errors import ListGone, StoreUnavailable
from taskcard.interactions import buttons, commands
from taskcard.interactions.context import Declined, NotAdmitted, PlatformContext, RequestContext, Sender
from taskcard.store import seen_events
from taskcard.tasks.identity import Address, Scope
from taskcard.tasks.refusal import Refusal
from taskcard.text import UNSTORABLE
from taskcard.turns.messages import MessageToAgent, TurnRefused
from taskcard.views import help, parsing
from taskcard.views.actions import Action, Origin, Verb, read_action
from taskcard.views.components import Toast, UiResponse
from taskcard.views.errors import explain

log = logging.getLogger(__name__)

ACTIONS_A_MINUTE = 120
MESSAGES_A_MINUTE = 20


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
    ) -> UiResponse:
        """A click.

        `message_id` is that of the public message that holds the button, if one does, and `carried` is the data of
        all that the platform says it holds. `event_id` is for a platform that may deliver one click twice.
        """

        async def work(context: RequestContext) -> UiResponse:
            action = self._read(context, data)
            if not await self._is_new(event_id):
                return None
            if not action.list_id:
                context, scope, command = await self._recall_command(context, action)
                return await commands.run(context, scope, command, private=True)
            if self.platform.cards and message_id and sender.conversation and action.place is Origin.CARD:
                self.platform.cards.saw_card(action.list_id, sender.conversation, message_id, carried)
            return await buttons.press(context, action)

        return await self._serve(sender, work)

    async def submit(self, sender: Sender, data: str, text: str, *, event_id: str | None = None) -> UiResponse:
        """The answer to a Form. A refused one is a Toast with `refused` set, and has changed nothing."""

        async def work(context: RequestContext) -> UiResponse:
            action = self._read(context, data)
            if not await self._is_new(event_id):
                return None
            if action.list_id or action.verb is not Verb.ADD:
                return await buttons.submit(context, action, text)
            context, scope, _ = await self._recall_command(context, action)
            return Toast(await commands.add(context, scope, text))

        return await self._serve(sender, work)

    async def command(self, sender: Sender, text: str, *, private: bool, event_id: str | None = None) -> UiResponse:
        """The text after `/tasks`. `private` says whether a Screen or a Form can be shown in answer.

        None means that nothing is to be said: the event is a repeat, or the visitor was refused a moment ago.
        """

        async def work(context: RequestContext) -> UiResponse:
            context.admit()
            return (
                await commands.run(context, context.scope(), text, private=private)
                if await self._is_new(event_id)
                else None
            )

        return await self._serve(sender, work, in_public=event_id is not None)

    async def own_lists(self, sender: Sender) -> UiResponse:
        """The visitor's lists in all conversations, for a platform whose command cannot tell which one is meant."""

        async def work(context: RequestContext) -> UiResponse:
            context.admit()
            return await commands.own_lists(context)

        return await self._serve(sender, work)

    async def message(
        self, sender: Sender, text: str, *, event_id: str, message_id: str | None, in_public: bool = True
    ) -> Toast | None:
        """A message to the agent, without the mention. Returns once it is stored, with anything to say in reply.

        Where a reply spends no chat's budget, turn `in_public` off, and no refusal is left unsaid.
        """

        async def work(context: RequestContext) -> Toast | None:
            platform, admission, scope = self.platform, context.admit(), context.scope()
            say, said = platform.words.say, UNSTORABLE.sub("\ufffd", text).strip()
            if not await self._is_new(event_id):
                return None
            if not said:
                return Toast(say("Tell me what to do, or see {command} help.", command=platform.command))
            task_list = await platform.lists.read(Address(scope))
            if task_list and task_list.is_connected(platform.lists.now()):
                task_list = await context.editor(task_list.id).tell_outside_agent(said)
                # With no card, there is no other place for the receipt.
                return (
                    None if task_list.has_open_work else Toast(say("Your agent will get this when it next checks in."))
                )
            if platform.turns is None:
                raise Declined(
                    say(
                        "No model is set, so I cannot answer. Whoever runs me can set TASKCARD_MODEL. "
                        "Lists work all the same: see {command} help.",
                        command=platform.command,
                    )
                )
            await platform.turns.submit(
                MessageToAgent(scope, sender.person.name, said, admission, sender.groups, message_id)
            )
            return None

        answer = await self._serve(sender, work, self._messages, in_public=in_public)
        return answer if isinstance(answer, Toast) else None

    async def suggest(self, sender: Sender, text: str) -> list[help.Suggestion]:
        """Completions for the text after `/tasks`."""
        context = RequestContext(self.platform, sender)
        try:
            context.admit()
            task_list = await self.platform.lists.read(Address(context.scope()))
        except (Declined, StoreUnavailable):
            return []
        return help.suggestions(text, task_list, commands.offered(context), self.platform.words)

    def command_in(self, text: str) -> str | None:
        """The text after `tasks` in a message such as "tasks done 3", but only if all of it is a command."""
        word, rest = parsing.split_verb(text)
        is_command = word.lstrip("/") == self.platform.command.lstrip("/").lower() and parsing.read_command(rest)
        return rest if is_command else None

    async def _serve(
        self,
        sender: Sender,
        work: Callable[[RequestContext], Awaitable[UiResponse]],
        limit: RateLimit | None = None,
        *,
        in_public: bool = False,
    ) -> UiResponse:
        platform, context, limit = self.platform, RequestContext(self.platform, sender), limit or self._actions
        say = platform.words.say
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
            text = explain(refusal, platform.words)
        except ListGone:
            text = str(context.outdated())
        except StoreUnavailable as error:
            log.error("%s", error)
            text = say("The task database is not available. Please try again in a moment.")
        except Exception:
            log.exception("An action on %s failed", platform.name)
            text = say("Something went wrong on our side. Please try again.")
        return Toast(text, refused=True)

    def _read(self, context: RequestContext, data: str) -> Action:
        action = read_action(data)
        if action is None:
            raise context.outdated()
        return action

    async def _recall_command(self, context: RequestContext, action: Action) -> tuple[RequestContext, Scope, str]:
        """The visit as it was in the conversation where the command was typed."""
        prompt = await context.recall(action.key, "command")
        if prompt is None:
            raise context.expired()
        there = replace(context.sender, conversation=prompt.scope.conversation, groups=tuple(prompt.payload["groups"]))
        context = RequestContext(self.platform, there)
        context.admit()
        return context, prompt.scope, prompt.payload["command"]

    async def _is_new(self, event_id: str | None) -> bool:
        lists, platform = self.platform.lists, self.platform.name
        if event_id is None:
            return True
        return await lists.database.write(lambda c: seen_events.first_time(c, platform, event_id, lists.now()))
