"""All that people see in a message, with the sender's own words apart from everybody else's."""

from taskcard.platform import Extras, IncomingFile, Quote, QuoteKind, Words
from taskcard_slack import files, markup
from taskcard_slack.client import Api, Identity, Json
from taskcard_slack.incoming import People, without_mention

_LONG_ENOUGH_TO_BE_CUT = 3_500  # Slack sends a paste of over 4,000 characters as several messages
_SIGNS_OF_A_SOURCE = ("is_share", "is_msg_unfurl", "is_app_unfurl", "from_url", "app_unfurl_url", "app_id", "bot_id")


async def of_message(event: Json, api: Api, me: Identity, people: People, words: Words) -> tuple[str, Extras]:
    own, quoted = markup.without_quotes(event)
    quotes = [Quote(QuoteKind.REPLIED_TO, "", text) for text in quoted]
    found: list[tuple[Json, str | None]] = [(file, event["user"]) for file in event.get("files") or ()]
    for attachment in event.get("attachments") or ():
        if _is_pasted_table(attachment):
            own += "\n\n" + markup.text_of(attachment)
        else:
            quotes.append(_quote(attachment, me, words))
            found += [(file, None) for file in attachment.get("files") or ()]
    fetchable: list[IncomingFile] = []
    unsupported = []
    for file, speaker in found:
        name = files.name_of(file, words)
        fetchable += (parts := list(files.readable(api, file, name, speaker)))
        if not parts:
            unsupported.append(name)
        if files.outside_link(file):
            quotes.append(Quote(QuoteKind.EMBEDDED, "", _file_line(file, words)))
    own = without_mention(own, me.user)
    names = await people.names_in([own, *(text for quote in quotes for text in (quote.author, quote.text))])
    extras = Extras(
        tuple(named(quote, names) for quote in quotes),
        tuple(fetchable),
        tuple(unsupported),
        more_follows=len(event.get("text") or "") >= _LONG_ENOUGH_TO_BE_CUT,
    )
    return markup.unescape(own, names).strip(), extras


def of_earlier(message: Json, me: Identity, words: Words) -> Quote:
    """A message of a thread, still to be `named`. Its files are listed, and not fetched."""
    lines = [markup.text_of(message)]
    for attachment in message.get("attachments") or ():
        quote = _quote(attachment, me, words)
        source = "" if _is_pasted_table(attachment) else f"[{quote.kind}{quote.author and ' from '}{quote.author}] "
        lines.append(source + quote.text)
    lines += [_file_line(file, words) for file in message.get("files") or ()]
    app = message.get("bot_id") and (message.get("username") or message.get("bot_profile", {}).get("name"))
    user = message.get("user")
    # An app chooses its name anew for each message, so it could pass for a person.
    author = f"{app} (app)" if app else f"<@{user}>" if user else ""
    return Quote(QuoteKind.EARLIER, author, "\n".join(filter(None, lines)), is_ours=user == me.user)


def named(quote: Quote, names: dict[str, str]) -> Quote:
    author = markup.unescape(quote.author, names).removeprefix("@")
    return Quote(quote.kind, author, markup.unescape(quote.text, names), quote.is_ours)


def _is_pasted_table(attachment: Json) -> bool:
    kinds = {block.get("type") for block in attachment.get("blocks") or ()}
    return kinds == {"table"} and not any(map(attachment.get, _SIGNS_OF_A_SOURCE))


def _quote(attachment: Json, me: Identity, words: Words) -> Quote:
    get = attachment.get
    is_message, user = get("is_share") or get("is_msg_unfurl"), get("author_id")
    author = get("author_name") or get("author_subname") or get("service_name") or (f"<@{user}>" if user else "")
    lines = [markup.attachment_text(attachment), *(_file_line(file, words) for file in get("files") or ())]
    kind = QuoteKind.FORWARDED if is_message else QuoteKind.EMBEDDED
    return Quote(kind, author, "\n".join(filter(None, lines)), is_ours=bool(is_message) and user == me.user)


def _file_line(file: Json, words: Words) -> str:
    shown = files.outside_link(file) or files.transcript_of(file)[0] or file.get("preview") or ""
    return markup.escaped(f"[file: {files.name_of(file, words)}] {shown}".strip())
