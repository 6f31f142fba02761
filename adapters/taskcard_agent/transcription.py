"""Speech to text, on an OpenAI-compatible endpoint."""

import io
import logging
import mimetypes
import os
import wave
from pathlib import PurePosixPath

from taskcard.errors import SetupError
from taskcard.turns.files import StoredFile
from taskcard_agent.sanitize import storable

log = logging.getLogger(__name__)

TRANSCRIBE_SECONDS = 120.0
_ENDINGS = (".flac", ".m4a", ".mp3", ".mp4", ".mpeg", ".mpga", ".ogg", ".wav", ".webm")  # that OpenAI takes
_SAMPLE_RATE = 16_000


class Transcriber:
    """It uses OPENAI_BASE_URL and OPENAI_API_KEY."""

    def __init__(self, model: str) -> None:
        from openai import AsyncOpenAI

        key = os.environ.get("OPENAI_API_KEY")
        if not key and not os.environ.get("OPENAI_BASE_URL"):  # or recordings would go to OpenAI, only to be refused
            raise SetupError(
                "TASKCARD_TRANSCRIPTION_MODEL needs OPENAI_API_KEY, or OPENAI_BASE_URL for your own server."
            )
        self._model = model.strip().removeprefix("openai-chat:").removeprefix("openai:")
        # A local server needs no key, but the SDK insists on one.
        self.client = AsyncOpenAI(api_key=key or "none", timeout=TRANSCRIBE_SECONDS, max_retries=1)

    async def transcribe(self, file: StoredFile, data: bytes) -> str:
        """Empty if that failed."""
        text, problem = await self._send(_ending(file), data)
        if problem:
            log.warning("A recording was not transcribed (%s). Check TASKCARD_TRANSCRIPTION_MODEL.", problem)
        return text

    async def problem(self) -> str | None:
        """Tries it on a second of silence."""
        recording = io.BytesIO()
        with wave.open(recording, "wb") as writer:
            writer.setparams((1, 2, _SAMPLE_RATE, 0, "NONE", ""))
            writer.writeframes(bytes(2 * _SAMPLE_RATE))
        return (await self._send(".wav", recording.getvalue()))[1]

    async def _send(self, ending: str, data: bytes) -> tuple[str, str | None]:
        from openai import APIStatusError, OpenAIError

        try:
            result = await self.client.audio.transcriptions.create(model=self._model, file=(f"audio{ending}", data))
        except (OpenAIError, ValueError) as error:
            return "", f"HTTP {error.status_code}" if isinstance(error, APIStatusError) else type(error).__name__
        text = getattr(result, "text", result)
        return (storable(text).strip(), None) if isinstance(text, str) else ("", "no text in the response")


def _ending(file: StoredFile) -> str:
    """Servers tell the format by it. A voice note often has none, or `.oga` or `.opus` for what is Ogg."""
    subtype = file.media_type.partition("/")[2].removeprefix("x-")
    guesses = (PurePosixPath(file.name).suffix.lower(), mimetypes.guess_extension(file.media_type), f".{subtype}")
    return next((each for each in guesses if each in _ENDINGS), None) or ".ogg"
