"""What a browser changes. Each route hands over to the dispatcher, which knows the rules."""

from typing import Annotated, Literal

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, ConfigDict, Field

from taskcard.errors import ListGone
from taskcard.interactions.command_handlers import Command
from taskcard.interactions.commands import read_command
from taskcard.interactions.extras import Extras
from taskcard.interactions.requests import is_about_request
from taskcard.service import accounts
from taskcard.tasks.changes import Update
from taskcard.views import parsing
from taskcard.views.actions import Verb, read_action
from taskcard.views.components import Form, Item, Screen, Toast, UiResponse
from taskcard.views.inline_receipts import receipt_of
from taskcard_web import uploads
from taskcard_web.auth import LIST_ID, TheMember, TheScope
from taskcard_web.render import address
from taskcard_web.retries import TheEventId
from taskcard_web.state import AppState, TheState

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
    seen: dict[Literal["subject", "description", "owner"], int] = {}  # their fingerprints, as the editor showed them


@router.post("/say")
async def say(state: TheState, member: TheMember, scope: TheScope, said: Said, event_id: TheEventId) -> Response:
    """A message to the agent, or a `/tasks` command."""
    sender = member.sender(scope.conversation)
    word, rest = parsing.split_verb(said.text)
    if word != state.dispatcher.platform.command:
        return _reply(state, await state.dispatcher.message(sender, said.text, event_id=event_id, in_public=False))
    if not rest:
        return JSONResponse({"open": "panel"})
    if read_command(rest) == Command("log"):
        return JSONResponse({"open": "log"})
    answer = await state.dispatcher.command(sender, rest, private=True, event_id=event_id)
    if isinstance(answer, Toast) and rest.lower() == "help":
        answer = Screen(state.words.say("Commands"), items=tuple(map(Item, answer.text.splitlines())))
    return _reply(state, answer)


@router.post("/upload", max_body_size=uploads.BODY_BYTES)
async def upload(
    request: Request, state: TheState, member: TheMember, scope: TheScope, event_id: TheEventId
) -> Response:
    """A message with files."""
    async with uploads.read(request, state.words) as (text, files):
        if parsing.split_verb(text)[0] == state.dispatcher.platform.command:
            return _reply(state, Toast(state.words.say("A command takes no files. Remove them first."), refused=True))
        sender, extras = member.sender(scope.conversation), Extras(files=files)
        answer = await state.dispatcher.message(sender, text, event_id=event_id, extras=extras, in_public=False)
        return _reply(state, answer)


@router.post("/press")
async def press(state: TheState, member: TheMember, pressed: Pressed, event_id: TheEventId) -> Response:
    action = read_action(pressed.data)
    if action is None:
        raise ListGone("This button names no list.")
    if action.verb is not Verb.ALL:
        task_list = await member.own_list(state.lists, action.list_id)
        if action.verb is Verb.SHOW:
            return JSONResponse({"go": address(task_list.scope.conversation)})
    answer = await state.dispatcher.press(member.sender(None), pressed.data, event_id=event_id)
    if action.verb is Verb.CONFIRM and isinstance(answer, Screen):
        answer = receipt_of(answer)
    elif is_about_request(action) and isinstance(answer, Screen):
        answer = None  # the request shows it, in the conversation
    return _reply(state, answer)


@router.post("/add")
async def add(state: TheState, member: TheMember, scope: TheScope, new: Added, event_id: TheEventId) -> Response:
    answer = await state.dispatcher.add(
        member.sender(scope.conversation), new.text, new.description.strip(), event_id=event_id
    )
    return _reply(state, answer)


@router.post("/edit")
async def edit(state: TheState, member: TheMember, edited: Edited, event_id: TheEventId) -> Response:
    await member.own_list(state.lists, edited.list_id)
    wanted = Update(
        edited.task,
        subject=edited.subject,
        description=edited.description,
        owner=edited.owner,
        add_blocked_by=tuple(edited.add_blocked_by or ()),
        remove_blocked_by=tuple(edited.remove_blocked_by or ()),
    )
    seen = {str(field): fingerprint for field, fingerprint in edited.seen.items()}
    answer = await state.dispatcher.update(member.sender(None), edited.list_id, wanted, seen=seen, event_id=event_id)
    return _reply(state, answer)


@router.post("/delete-conversation")
async def delete_conversation(state: TheState, scope: TheScope) -> Response:
    await state.transcripts.delete(scope)
    return JSONResponse({})


@router.post("/sign-out")
async def sign_out(state: TheState, member: TheMember) -> Response:
    await accounts.sign_out(state.lists, member.account, member.session)
    response = JSONResponse({})
    response.delete_cookie(member.cookie)
    return response


def _reply(state: AppState, answer: UiResponse) -> Response:
    match answer:
        case Toast():
            buttons = [{"label": button.label, "data": button.data} for button in answer.buttons]
            optional = {"task": answer.task, "buttons": buttons, "field": answer.field, "line": answer.line}
            extra = {name: value for name, value in optional.items() if value}
            body = {"text": answer.text, "refused": answer.refused, **extra}
            return JSONResponse(body, REFUSED if answer.refused else 200)
        case Screen():
            return JSONResponse({"screen": state.render.screen(answer)})
        case Form():
            return JSONResponse({"open": "add"})
    return JSONResponse({})
