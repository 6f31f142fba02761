"""Files for the model. Text and speech join the history as text. An image or a PDF is only named there."""

import asyncio
import re
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_ai import BinaryContent, RetryModelRequest, RunContext
from pydantic_ai import exceptions as errors
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, UserContent, UserPromptPart
from pydantic_ai.models import ModelRequestContext

from taskcard.briefing import heard
from taskcard.i18n import Words
from taskcard.tasks.quoting import quoted
from taskcard.turns.agent import Turn
from taskcard.turns.files import MOST_BYTES, MOST_FILES, FileKind, StoredFile
from taskcard_agent.transcription import Transcriber

# Nobody's text can hold this, since our tags are escaped in it.
_NAMED = re.compile(r'^<file id="([0-9a-f]+)" type="([\w/]+)" name=.*/>$', re.MULTILINE)
_NOT_SHOWN = "(A file named above cannot be shown to you. Say so if you need it.)"
_NOT_THE_FILES = (errors.ModelAuthenticationError, errors.ModelNotFoundError)


@dataclass
class Files(AbstractCapability[Any]):
    turn: Turn
    words: Words
    text_bytes: int  # for the text of one message's files together
    transcriber: Transcriber | None
    _names: dict[str, str] = field(default_factory=dict, init=False)  # of the files that no request has carried yet
    _data: dict[str, bytes | None] = field(default_factory=dict, init=False)
    _sent: list[str] = field(default_factory=list, init=False)  # with the latest attempt
    _left_out: set[str] = field(default_factory=set, init=False)  # since an attempt with them was refused
    _suspects: list[set[str]] | None = field(default=None, init=False)  # what to leave out of the next attempts
    _pdfs: set[str] = field(default_factory=set, init=False)

    async def with_files(self, text: str) -> str:
        """What the turn has just handed over, after its files."""
        files = await self.turn.new_files()
        limit = self.text_bytes // max(1, sum(file.kind not in (FileKind.IMAGE, FileKind.PDF) for file in files))
        return "\n\n".join(filter(None, [*[await self._as_text(file, limit) for file in files], text]))

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        self._sent = []
        newest_first = [await self._with_data(message) for message in reversed(request_context.messages)]
        return replace(request_context, messages=newest_first[::-1])

    async def on_model_request_error(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, error: Exception
    ) -> ModelResponse:
        """Only trying tells whether a model takes a file. Some local servers refuse one with a 500."""
        is_refusal = isinstance(error, errors.ModelRequestRejectedError | errors.ModelServerError)
        if not is_refusal or isinstance(error, _NOT_THE_FILES):
            raise error
        if self._suspects is None:
            # As little as will do: many models take images and no PDFs.
            sent = set(self._sent)
            new = sent & self._names.keys()
            groups = [new & self._pdfs, new - self._pdfs, new, sent]
            self._suspects = [each for place, each in enumerate(groups) if each and each not in groups[:place]]
        if not self._suspects:
            raise error
        self._left_out = self._suspects.pop(0)
        raise RetryModelRequest

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        """The request went through without them, so it was the files."""
        if names := [self._names[file_id] for file_id in self._names if file_id in self._left_out]:
            await self.turn.tell(
                self.words.say("The model does not take {names}, so it went on without.", names=", ".join(names)[:400])
            )
        for file_id in self._left_out:
            self._data[file_id] = None
            await self.turn.drop_file(file_id)
        self._names, self._left_out, self._suspects = {}, set(), None
        return response

    async def _as_text(self, file: StoredFile, limit: int) -> str:
        if file.kind in (FileKind.IMAGE, FileKind.PDF):
            self._names[file.id] = file.name
            if file.kind is FileKind.PDF:
                self._pdfs.add(file.id)
            return f'<file id="{file.id}" type="{file.media_type}" name={quoted(file.name)}/>'
        say, data = self.words.say, await self.turn.read_file(file.id) or b""
        if file.kind is FileKind.TEXT:
            if len(data) > limit:
                await self.turn.tell(say("{name} is long, so I read only its start and its end.", name=file.name))
            return await asyncio.to_thread(
                lambda: heard.framed_file(file.name, data.decode("utf-8-sig", "replace"), limit)
            )
        if self.transcriber is None:
            problem = say(
                "I cannot listen to {name}. Whoever runs me can set TASKCARD_TRANSCRIPTION_MODEL.", name=file.name
            )
        elif speech := await self.transcriber.transcribe(file, data):
            return heard.inert(speech) if file.kind is FileKind.VOICE else heard.framed_file(file.name, speech, limit)
        else:
            problem = say("I could not make out {name}. Please write it instead.", name=file.name)
        await self.turn.tell(problem)
        return heard.context_of((), (), [heard.Unread(file.name, heard.Reason.UNSUPPORTED)])

    async def _with_data(self, message: ModelMessage) -> ModelMessage:
        if not isinstance(message, ModelRequest):
            return message
        parts = list(message.parts)
        for place, part in enumerate(parts):
            if (
                isinstance(part, UserPromptPart)
                and isinstance(part.content, str)
                and (named := _NAMED.findall(part.content))
            ):
                contents = [await self._content(*each) for each in named]
                parts[place] = replace(part, content=[part.content, *contents])
        return replace(message, parts=parts)

    async def _content(self, file_id: str, media_type: str) -> UserContent:
        """A request carries the newest files, as many as one message may have."""
        room = MOST_BYTES - sum(len(self._data[each] or b"") for each in self._sent)
        if len(self._sent) == MOST_FILES or file_id in self._left_out:
            return _NOT_SHOWN
        if file_id not in self._data:
            self._data[file_id] = await self.turn.read_file(file_id)
        if not (data := self._data[file_id]) or len(data) > room:
            return _NOT_SHOWN
        self._sent.append(file_id)
        return BinaryContent(data, media_type=media_type)
