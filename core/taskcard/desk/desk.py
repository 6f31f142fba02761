"""The desk that every chat adapter talks to. It always answers, and never raises for a visitor's sake."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from taskcard.access.flood import RateLimit
from taskcard.chat.protocol import Prompt, TurnRefused
from taskcard.desk import presses, typed
from taskcard.desk.visit import Declined, NotAdmitted, Office, Visit, Visitor
from taskcard.errors import ListGone, StoreUnavailable
from taskcard.store import events
from taskcard.tasks.identity import Address, Scope
from taskcard.tasks.refusal import Refusal
from taskcard.tasks.text import UNSTORABLE
from taskcard.views import commands, help
from taskcard.views.actions import Action, Place, Verb, read_action
from taskcard.views.explain import explain
from taskcard.views.parts import Answer, Toast

log = logging.getLogger(__name__)

ACTIONS_A_MINUTE = 120
MESSAGES_A_MINUTE = 20


class _Flooding(Declined):
    pass


class Desk:
    def __init__(self, office: Office) -> None:
        self.office = office
        self._actions = RateLimit(ACTIONS_A_MINUTE)
        self._messages = RateLimit(MESSAGES_A_MINUTE)
        # A public refusal spends the chat's budget, so a stranger or a flood gets only one now and then.
        self._public_refusals = RateLimit(1)

    async def press(
        self,
        visitor: Visitor,
        data: str,
        *,
        message_id: str | None = None,
        buttons: Sequence[str] = (),
        event_id: str | None = None,
    ) -> Answer:
        """A click.

        `message_id` is that of the public message that holds the button, if one does, and `buttons` is the data of
        all that the platform says it holds. `event_id` is for a platform that may deliver one click twice.
        """

        async def work(visit: Visit) -> Answer:
            action = self._read(visit, data)
            if not await self._is_new(event_id):
                return None
            if not action.list_id:
                visit, scope, command = await self._recall_command(visit, action)
                return await typed.run(visit, scope, command, private=True)
            if self.office.cards and message_id and visitor.conversation and action.place is Place.CARD:
                self.office.cards.saw_card(action.list_id, visitor.conversation, message_id, buttons)
            return await presses.press(visit, action)

        return await self._serve(visitor, work)

    async def submit(self, visitor: Visitor, data: str, text: str, *, event_id: str | None = None) -> Answer:
        """The answer to a Form. A refused one is a Toast with `refused` set, and has changed nothing."""

        async def work(visit: Visit) -> Answer:
            action = self._read(visit, data)
            if not await self._is_new(event_id):
                return None
            if action.list_id or action.verb is not Verb.ADD:
                return await presses.submit(visit, action, text)
            visit, scope, _ = await self._recall_command(visit, action)
            return Toast(await typed.add(visit, scope, text))

        return await self._serve(visitor, work)

    async def command(self, visitor: Visitor, text: str, *, private: bool, event_id: str | None = None) -> Answer:
        """The text after `/tasks`. `private` says whether a Screen or a Form can be shown in answer.

        None means that nothing is to be said: the event is a repeat, or the visitor was refused a moment ago.
        """

        async def work(visit: Visit) -> Answer:
            visit.admit()
            return (
                await typed.run(visit, visit.scope(), text, private=private) if await self._is_new(event_id) else None
            )

        return await self._serve(visitor, work, in_public=event_id is not None)

    async def own_lists(self, visitor: Visitor) -> Answer:
        """The visitor's lists in all conversations, for a platform whose command cannot tell which one is meant."""

        async def work(visit: Visit) -> Answer:
            visit.admit()
            return await typed.own_lists(visit)

        return await self._serve(visitor, work)

    async def message(
        self, visitor: Visitor, text: str, *, event_id: str, message_id: str | None, in_public: bool = True
    ) -> Toast | None:
        """A message to the agent, without the mention. Returns once it is stored, with anything to say in reply.

        Where a reply spends no chat's budget, turn `in_public` off, and no refusal is left unsaid.
        """

        async def work(visit: Visit) -> Toast | None:
            office, admission, scope = self.office, visit.admit(), visit.scope()
            say, said = office.words.say, UNSTORABLE.sub("\ufffd", text).strip()
            if not await self._is_new(event_id):
                return None
            if not said:
                return Toast(say("Tell me what to do, or see {command} help.", command=office.command))
            plan = await office.lists.read(Address(scope))
            if plan and plan.is_connected(office.lists.now()):
                plan = await visit.steering(plan.id).tell_outside_agent(said)
                # With no card, there is no other place for the receipt.
                return None if plan.has_open_work else Toast(say("Your agent will get this when it next checks in."))
            if office.turns is None:
                raise Declined(
                    say(
                        "No model is set, so I cannot answer. Whoever runs me can set TASKCARD_MODEL. "
                        "Lists work all the same: see {command} help.",
                        command=office.command,
                    )
                )
            await office.turns.submit(Prompt(scope, visitor.person.name, said, admission, visitor.groups, message_id))
            return None

        answer = await self._serve(visitor, work, self._messages, in_public=in_public)
        return answer if isinstance(answer, Toast) else None

    async def suggest(self, visitor: Visitor, text: str) -> list[help.Suggestion]:
        """Completions for the text after `/tasks`."""
        visit = Visit(self.office, visitor)
        try:
            visit.admit()
            plan = await self.office.lists.read(Address(visit.scope()))
        except (Declined, StoreUnavailable):
            return []
        return help.suggestions(text, plan, typed.offered(visit), self.office.words)

    def command_in(self, text: str) -> str | None:
        """The text after `tasks` in a message such as "tasks done 3", but only if all of it is a command."""
        word, rest = commands.split_verb(text)
        is_command = word.lstrip("/") == self.office.command.lstrip("/").lower() and commands.read_command(rest)
        return rest if is_command else None

    async def _serve(
        self,
        visitor: Visitor,
        work: Callable[[Visit], Awaitable[Answer]],
        limit: RateLimit | None = None,
        *,
        in_public: bool = False,
    ) -> Answer:
        office, visit, limit = self.office, Visit(self.office, visitor), limit or self._actions
        say = office.words.say
        try:
            if not limit.admits(visitor.user, office.lists.now()):
                raise _Flooding(say("That is too fast. The limit is {count} a minute.", count=limit.count))
            if office.cards and visitor.conversation:
                office.cards.heard_from(visitor.conversation)
            return await work(visit)
        except (NotAdmitted, _Flooding) as refusal:
            if in_public and not self._public_refusals.admits(visitor.user, office.lists.now()):
                return None
            text = str(refusal)
        except (Declined, TurnRefused) as refusal:
            text = str(refusal)
        except Refusal as refusal:
            text = explain(refusal, office.words)
        except ListGone:
            text = str(visit.outdated())
        except StoreUnavailable as error:
            log.error("%s", error)
            text = say("The task database is not available. Please try again in a moment.")
        except Exception:
            log.exception("An action on %s failed", office.platform)
            text = say("Something went wrong on our side. Please try again.")
        return Toast(text, refused=True)

    def _read(self, visit: Visit, data: str) -> Action:
        action = read_action(data)
        if action is None:
            raise visit.outdated()
        return action

    async def _recall_command(self, visit: Visit, action: Action) -> tuple[Visit, Scope, str]:
        """The visit as it was in the conversation where the command was typed."""
        prompt = await visit.recall(action.key, "command")
        if prompt is None:
            raise visit.expired()
        there = replace(visit.visitor, conversation=prompt.scope.conversation, groups=tuple(prompt.payload["groups"]))
        visit = Visit(self.office, there)
        visit.admit()
        return visit, prompt.scope, prompt.payload["command"]

    async def _is_new(self, event_id: str | None) -> bool:
        lists, platform = self.office.lists, self.office.platform
        if event_id is None:
            return True
        return await lists.database.write(lambda c: events.first_time(c, platform, event_id, lists.now()))
