"""What a browser changes. Each route hands over to the desk or to steering, which know the rules."""

from typing import Annotated

from fastapi import APIRouter
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, ConfigDict, Field

from taskcard.access import accounts
from taskcard.desk.presses import added
from taskcard.desk.steering import Steering
from taskcard.errors import ListGone
from taskcard.tasks.changes import existing
from taskcard.tasks.identity import Address
from taskcard.views import commands
from taskcard.views.actions import Verb, read_action
from taskcard.views.parts import Answer, Form, Item, Screen, Toast
from taskcard_web.members import LIST_ID, TheMember, TheScope
from taskcard_web.site import Site, TheSite

router = APIRouter(prefix="/api")

REFUSED = 422


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Said(_Body):
    text: str


class Pressed(_Body):
    data: str


class Added(_Body):
    text: str
    description: str = ""


class Edited(_Body):
    """Only what the person changed, so that it cannot undo what someone else did meanwhile."""

    list_id: Annotated[str, Field(alias="list", pattern=LIST_ID)]
    task: int
    subject: str | None = None
    description: str | None = None
    owner: str | None = None
    add_blocked_by: list[int] | None = None
    remove_blocked_by: list[int] | None = None


@router.post("/say")
async def say(site: TheSite, member: TheMember, scope: TheScope, said: Said) -> Response:
    """A message to the agent, or a `/tasks` command."""
    visitor = member.visitor(scope.conversation)
    word, rest = commands.split_verb(said.text)
    if word != site.desk.office.command:
        return _reply(site, await site.transcripts.send(site.desk, visitor, said.text))
    if not rest:
        return JSONResponse({"open": "panel"})
    answer = await site.desk.command(visitor, rest, private=True)
    await site.transcripts.announce(scope)
    if isinstance(answer, Toast) and commands.read_command(rest) == commands.Command("help"):
        answer = Screen(site.words.say("Commands"), items=tuple(map(Item, answer.text.splitlines())))
    return _reply(site, answer)


@router.post("/press")
async def press(site: TheSite, member: TheMember, pressed: Pressed) -> Response:
    action = read_action(pressed.data)
    if action is None:
        raise ListGone("This button names no list.")
    await member.own_list(site.lists, action.list_id)
    answer = await site.desk.press(member.visitor(None), pressed.data)
    if action.verb is Verb.CONFIRM and isinstance(answer, Screen):
        answer = Toast(answer.lines[0])  # the page has a panel of its own, and needs only the result
    return _reply(site, answer)


@router.post("/add")
async def add(site: TheSite, member: TheMember, scope: TheScope, new: Added) -> Response:
    steering = Steering(site.lists, Address(scope), member.person)
    _, ids = await steering.add(commands.read_subjects(new.text), new.description.strip())
    await site.transcripts.announce(scope)
    return JSONResponse({"text": added(ids, site.words), "task": ids[0]})


@router.post("/edit")
async def edit(site: TheSite, member: TheMember, edited: Edited) -> Response:
    plan = await member.own_list(site.lists, edited.list_id)
    fields = edited.model_dump(exclude={"list_id", "task"}, exclude_none=True)
    if edited.description is not None and not edited.description.strip():
        # As with a new task, the subject stands in for a description that was left out.
        fields["description"] = (edited.subject or existing(plan, edited.task).subject).strip()
    await Steering(site.lists, plan.id, member.person).update(edited.task, **fields)
    return JSONResponse({"text": site.words.say("Saved #{id}.", id=edited.task)})


@router.post("/delete-conversation")
async def delete_conversation(site: TheSite, scope: TheScope) -> Response:
    await site.transcripts.delete(scope)
    return JSONResponse({})


@router.post("/sign-out")
async def sign_out(site: TheSite, member: TheMember) -> Response:
    await accounts.sign_out(site.lists, member.account, member.session)
    response = JSONResponse({})
    response.delete_cookie(site.cookie)
    return response


def _reply(site: Site, answer: Answer) -> Response:
    match answer:
        case Toast():
            return JSONResponse({"text": answer.text, "refused": answer.refused}, REFUSED if answer.refused else 200)
        case Screen():
            return JSONResponse({"screen": site.render.screen(answer)})
        case Form():
            return JSONResponse({"open": "add"})
    return JSONResponse({})
