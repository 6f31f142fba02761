"""What every transport must be able to send."""

from hypothesis import strategies as st

from taskcard.text import shorten, utf16_units
from taskcard.views.components import Button, TextMessage

BUTTONS = tuple(Button(f"Choice {number} ".ljust(40, "ž"), f"choice{number}".ljust(64, "x")) for number in range(8))
MARKUP = ["`", "```", "*", "_", "\\", "<", "&amp;", "@everyone", "@a", "/b", "<@1>", "<!channel>", "</pre>", "ž", "😀"]
LINES = [f"line_{number} = '<!channel> @everyone'" for number in range(400)]
LONG_ANSWER = "```python\n" + "\n".join(LINES) + "\n```"
FILE_TEXT = "# Žluťoučký kůň 😀\r\n\n<b>@everyone</b>\n" * 2_000


def filled(piece, units):
    return shorten(piece * units, units, utf16_units)


def largest_messages(mentions):
    """A request for approval at its limits, for each kind of markup."""
    return [TextMessage(filled(piece, 600), mentions, filled(piece, 1_200), BUTTONS) for piece in MARKUP]


def any_code():
    pieces = st.lists(st.sampled_from([*MARKUP, "\n", "  ", "a"]), max_size=30)
    return pieces.map(lambda each: "{" + "".join(each) + "}")
