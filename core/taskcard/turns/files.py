"""A file that a person sent."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from taskcard.errors import TaskcardError
from taskcard.store.files import FileKind, StoredFile

__all__ = ["MOST_BYTES", "MOST_FILES", "FileKind", "FileTooLarge", "IncomingFile", "StoredFile", "kind_of"]

MOST_FILES = 10
MOST_BYTES = 20 * 2**20  # of one message's files together

_SIGNATURES = {
    b"\x89PNG\r\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF8": "image/gif",
    b"%PDF-": "application/pdf",
}


class FileTooLarge(TaskcardError):
    pass


@dataclass(frozen=True, slots=True)
class IncomingFile:
    """Nothing is fetched until its sender has been admitted."""

    name: str
    media_type: str  # "" if unknown
    size: int | None
    # Is given the most bytes to take. Raises FileTooLarge, NotAllowed for a missing right, or another PlatformError.
    fetch: Callable[[int], Awaitable[bytes]]
    is_voice: bool = False  # the sender's own speech, recorded for this message
    transcript: str = ""  # the platform's


def kind_of(file: IncomingFile, data: bytes) -> tuple[FileKind, str] | None:
    """With its real media type, since a model refuses a whole request for one mislabelled image."""
    media_type = file.media_type.partition(";")[0].strip().lower()
    if file.is_voice or media_type.startswith("audio/"):
        return FileKind.VOICE if file.is_voice else FileKind.AUDIO, media_type
    if data[:4] == b"RIFF" and data[8:12] == b"WEBP":
        return FileKind.IMAGE, "image/webp"
    for signature, real_type in _SIGNATURES.items():
        if data.startswith(signature):
            return FileKind.IMAGE if real_type.startswith("image/") else FileKind.PDF, real_type
    return None if b"\x00" in data[:8000] else (FileKind.TEXT, "text/plain")
