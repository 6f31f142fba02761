"""The files in a message, and fetching them. The token goes to Slack's file hosts alone."""

from collections.abc import Iterator
from functools import partial
from urllib.parse import urljoin, urlsplit

import aiohttp

from taskcard.platform import (
    FileTooLarge,
    IncomingFile,
    NotAllowed,
    Rejected,
    Unavailable,
    Words,
    is_on,
    read_limited,
)
from taskcard_slack.client import Api, Json, reaching_slack

_REDIRECTS = 3
_CHUNK_BYTES = 2**16


def file_hosts(api_url: str) -> list[str]:
    host = urlsplit(api_url).hostname
    for domain in ("slack.com", "slack-gov.com"):
        if f".{host}".endswith(f".{domain}"):
            return [f"https://files.{domain}", f"https://files-origin.{domain}"]
    return [api_url]


def name_of(file: Json, words: Words) -> str:
    unnamed = words.say("a shared file") if _is_withheld(file) else words.say("a hidden or deleted file")
    return str(file.get("name") or file.get("title") or unnamed)


def outside_link(file: Json) -> str:
    """The address of a file that is kept elsewhere, such as in Google Drive."""
    is_external = file.get("is_external") or file.get("mode") == "external"
    return str(file.get("external_url") or file.get("url_private") or "") if is_external else ""


def transcript_of(file: Json) -> tuple[str, bool]:
    """As much as the message has of it, and whether that is only its start."""
    match file.get("transcription"):
        case {"status": "complete", "preview": {"content": str(text)} as preview} if text.strip():
            return (f"{text}…", True) if preview.get("has_more") else (text, False)
    return "", False


def readable(api: Api, file: Json, name: str, speaker: str | None) -> Iterator[IncomingFile]:
    """Nothing for a file that no bot can read. A clip is `speaker`'s own words only if they recorded it."""
    if not (_address(file) or _is_withheld(file)):
        return
    is_clip, media_type = file.get("subtype") == "slack_audio", file.get("mimetype") or ""
    if is_clip:
        media_type = media_type.replace("video/", "audio/")  # some of Slack's clients label it so
    is_voice = is_clip and speaker is not None and file.get("user") == speaker
    transcript, is_cut = transcript_of(file)
    if is_cut and not file.get("vtt"):
        transcript = ""
    yield IncomingFile(name, media_type, file.get("size"), partial(_fetch, api, file), is_voice, transcript)
    if is_cut and transcript:
        yield IncomingFile(f"{name}.vtt", "text/vtt", None, partial(_fetch, api, {"url_private": file["vtt"]}))


def _is_withheld(file: Json) -> bool:
    """In a channel that is shared with another organisation, an event has only the file's id."""
    return file.get("file_access") == "check_file_info"


def _address(file: Json) -> str:
    if outside_link(file) or (file.get("mimetype") or "").startswith("application/vnd.slack-"):  # canvases and lists
        return ""
    return str(file.get("url_private_download") or file.get("url_private") or "")


async def _fetch(api: Api, file: Json, limit: int) -> bytes:
    if _is_withheld(file):
        file = (await api.call("files.info", file=file.get("id"))).get("file", {})
    if (file.get("size") or 0) > limit:
        raise FileTooLarge
    client, url = api.client, _address(file)
    hosts, headers = file_hosts(client.base_url), {"Authorization": f"Bearer {client.token}"}
    if not is_on(url, hosts):
        raise Rejected("the file is not on Slack's file host")
    with reaching_slack():
        async with aiohttp.ClientSession(headers=headers, trust_env=client.trust_env_in_session) as session:
            for _ in range(_REDIRECTS + 1):
                async with session.get(url, allow_redirects=False, proxy=client.proxy, ssl=client.ssl or True) as got:
                    if got.status not in (301, 302, 303, 307, 308):
                        return await _content(got, file.get("size"), limit)
                try:
                    url = urljoin(url, got.headers.get("Location", ""))
                except ValueError:
                    break
                if not is_on(url, hosts):
                    raise NotAllowed("Slack redirected a download away from its file host, as to its sign-in page")
    raise Rejected("the file's redirects lead nowhere")


async def _content(response: aiohttp.ClientResponse, size: int | None, limit: int) -> bytes:
    if response.status != 200:
        raise (NotAllowed if response.status in (401, 403) else Unavailable)(f"HTTP {response.status}")
    data = await read_limited(response.content.iter_chunked(_CHUNK_BYTES), limit)
    # Without files:read Slack answers 200 too. A file that is itself HTML comes as a download, or has its stated size.
    if response.content_type == "text/html" and "Content-Disposition" not in response.headers and len(data) != size:
        raise NotAllowed("Slack sent its sign-in page in place of a file")
    return data
