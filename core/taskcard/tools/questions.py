"""From the arguments of AskUser to a question."""

from taskcard.tasks import requests
from taskcard.tasks.refusal import Refusal
from taskcard.tools.values import Fields, read_list, read_object, read_text

_SHAPE = '{"question": "Which region?", "options": ["Europe", "Asia"]}'


def _read_options(value: object, where: str) -> list[str]:
    """A number is an option as good as its digits."""
    options = read_list(value, where, '["Yes", "No"]')
    return [str(each) if type(each) in (int, float) else read_text(each, where) for each in options]


_FIELDS = Fields({"question": read_text, "options": _read_options}, ["question", "options"])


def read_question(arguments: object) -> requests.Request:
    values = _FIELDS.read(read_object(arguments, "The input", _SHAPE))
    if "question" not in values:
        raise Refusal(f"question is missing. Send it like this: {_SHAPE}")
    return requests.question(values["question"], values.get("options", []))
