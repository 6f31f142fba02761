"""Speech to text, on an OpenAI-compatible endpoint."""

import logging
import mimetypes
import os
from pathlib import PurePosixPath

from taskcard.turns.files import StoredFile

log = logging.getLogger(__name__)

TRANSCRIBE_SECONDS = 120.0


class Transcriber:
    """It uses OPENAI_BASE_URL and OPENAI_API_KEY."""

    def __init__(self, model: str) -> None:
        from openai import AsyncOpenAI

        self._model = model.removeprefix("openai-chat:").removeprefix("openai:")
        # A local server needs no key, but the SDK insists on one.
        self.client = AsyncOpenAI(
            api_key=os.environ.get("OPENAI_API_KEY") or "none", timeout=TRANSCRIBE_SECONDS, max_retries=1
        )

    async def transcribe(self, file: StoredFile, data: bytes) -> str:
        """Empty if that failed."""
        from openai import OpenAIError

        # Servers tell the format by the name's ending.
        ending = PurePosixPath(file.name).suffix or mimetypes.guess_extension(file.media_type) or ".ogg"
        try:
            result = await self.client.audio.transcriptions.create(model=self._model, file=(f"audio{ending}", data))
        except OpenAIError as error:
            log.warning(
                "A recording was not transcribed (%s). Check TASKCARD_TRANSCRIPTION_MODEL.", type(error).__name__
            )
            return ""
        return str(getattr(result, "text", result) or "").strip()
