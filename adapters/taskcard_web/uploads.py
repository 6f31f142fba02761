"""A message with files, as a browser posts it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from taskcard.i18n import Words
from taskcard.turns.files import MOST_BYTES, MOST_FILES, IncomingFile

TEXT_BYTES = 2**20
BODY_BYTES = MOST_BYTES + TEXT_BYTES


def limits_text(words: Words) -> str:
    return words.say(
        "A message may have {count} files, of {size} MiB in all.", count=MOST_FILES, size=MOST_BYTES // 2**20
    )


@asynccontextmanager
async def read(request: Request, words: Words) -> AsyncIterator[tuple[str, tuple[IncomingFile, ...]]]:
    """Its text and files. FastAPI would read a declared form before it asks who sent it."""
    form = await _form(request, words)
    try:
        text = form.get("text", "")
        files = [file for file in form.getlist("files") if isinstance(file, UploadFile)]
        if not isinstance(text, str) or not files:
            raise HTTPException(400)
        if sum(file.size or 0 for file in files) > MOST_BYTES:
            raise HTTPException(422, limits_text(words))
        # A browser sends each line end of a field as CRLF.
        yield text.replace("\r\n", "\n"), tuple(map(_incoming, files))
    finally:
        await form.close()


async def _form(request: Request, words: Words) -> FormData:
    try:
        return await request.form(max_files=MOST_FILES, max_fields=1, max_part_size=TEXT_BYTES)
    except ClientDisconnect:
        raise HTTPException(400) from None
    except HTTPException as error:
        # Starlette tells its limits apart only in words.
        if error.detail.startswith("Too many files"):
            raise HTTPException(422, limits_text(words)) from None
        if error.detail.startswith("Part exceeded"):
            raise HTTPException(422, words.say("That is too long, so nothing changed.")) from None
        raise


def _incoming(file: UploadFile) -> IncomingFile:
    return IncomingFile(file.filename or "", file.content_type or "", file.size, lambda _: file.read())
