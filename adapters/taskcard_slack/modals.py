"""The panel, as one modal whose screens and forms replace each other."""

import json
from dataclasses import asdict, dataclass, replace

from taskcard.platform import (
    Action,
    Button,
    Form,
    Item,
    Location,
    Origin,
    PanelLimits,
    PrivateLink,
    Screen,
    Toast,
    UiResponse,
    Verb,
    Words,
    as_message,
    is_refusal,
    read_action,
    shorten,
    utf16_units,
)
from taskcard_slack import render
from taskcard_slack.client import Json

# An item takes three of a modal's 100 blocks.
PANEL_LIMITS = PanelLimits(items=10, text_units=6_000)
CALLBACK_ID = "tc_panel"
FIELD = "tc_field"
NOTICE = "tc_notice"
_NOTICE_BUTTONS = "tc_notice_buttons"
_TITLE_UNITS = 24
_DIVIDER = {"type": "divider"}


@dataclass(frozen=True, slots=True)
class Modals:
    """Draws the modals that were opened from one channel. Slack does not say which, so each modal carries it."""

    words: Words
    channel: str

    @classmethod
    def like(cls, view: Json, words: Words) -> "Modals":
        return cls(words, json.loads(view["private_metadata"])["channel"])

    def of(self, answer: UiResponse) -> Json:
        match answer:
            case Screen():
                return self._screen(answer)
            case Form():
                return self.form(answer)
        return self._notice(answer or Toast(self.words.say("Done.")))

    def waiting(self) -> Json:
        return self._modal(self.words.say("Tasks"), [render.paragraph(self.words.say("One moment…"), "italic")])

    def form(self, form: Form, refusal: Toast | None = None) -> Json:
        # No length is set: the core's refusal names the limit, and Slack would count it in other units.
        element = {"type": "plain_text_input", "action_id": FIELD, "multiline": form.multiline, "focus_on_load": True}
        if form.value:
            element["initial_value"] = shorten(form.value, render.TEXT_UNITS, utf16_units)
        field: Json = {"type": "input", "block_id": FIELD, "label": render.plain(form.label), "element": element}
        field |= {"optional": form.optional} | ({"hint": render.plain(form.hint)} if form.hint else {})
        body = [*([_notice_block(refusal)] if refusal else []), field, *render.actions(self._way_back(form))]
        view = self._modal(form.title, body, form=asdict(replace(form, value="")))
        is_answer = (action := read_action(form.data)) and action.verb is Verb.ANSWER
        return view | {"submit": render.plain(self.words.say("Send") if is_answer else self.words.say("Save"))}

    def _screen(self, screen: Screen) -> Json:
        return self._modal(screen.title, screen_blocks(screen))

    def _notice(self, answer: Toast | PrivateLink) -> Json:
        return self._modal(self.words.say("Tasks"), _notice_blocks(answer))

    def _way_back(self, form: Form) -> list[Button]:
        """Slack's own button closes the whole modal, so a form of the panel gets one that leads back to its screen."""
        action = read_action(form.data)
        if action is None or action.place is Origin.CARD:
            return []
        screen = Verb.TASK if action.place is Origin.TASK else Verb.SHOW
        back: Action = replace(action, verb=Verb.REVIEW if action.verb is Verb.ANSWER else screen)
        return [Button(self.words.say("◀ Back"), back.data)]

    def _modal(self, title: str, body: list[Json], **carried: Json) -> Json:
        return {
            "type": "modal",
            "callback_id": CALLBACK_ID,
            "title": render.plain(shorten(title, _TITLE_UNITS, utf16_units)),
            "close": render.plain(self.words.say("Close")),
            "private_metadata": json.dumps({"channel": self.channel, **carried}),
            "blocks": body,
        }


def screen_blocks(screen: Screen) -> list[Json]:
    body = [render.paragraph("\n".join(screen.lines))] if screen.lines else []
    for item in screen.items:
        body += [*([_DIVIDER] if body else []), _item(item), *render.actions(item.buttons)]
    return [*body, _DIVIDER, *render.actions(*screen.buttons)] if screen.buttons else body


def has_notice_buttons(view: Json) -> bool:
    return any(block.get("block_id") == _NOTICE_BUTTONS for block in view["blocks"])


def with_notice(view: Json, toast: Toast) -> Json:
    """The modal as Slack sent it back, under a line that says what happened, or why nothing did."""
    fields = ("type", "callback_id", "title", "close", "submit", "private_metadata")
    kept = (block for block in view["blocks"] if block.get("block_id") not in (NOTICE, _NOTICE_BUTTONS))
    body = [*_notice_blocks(toast), *kept]
    return {name: view[name] for name in fields if view.get(name)} | {"blocks": body}


def filled_form(view: Json) -> Form:
    """The form that was submitted, with what was typed as its value."""
    typed = view["state"]["values"][FIELD][FIELD].get("value") or ""
    return Form(**json.loads(view["private_metadata"])["form"] | {"value": typed})


def _item(item: Item) -> Json:
    return render.rich_text(
        render.part("section", render.spans(item.text, "bold")),
        render.part("section", _place(item.place) if item.place else []),
        render.part("quote", render.spans(item.detail)),
        render.part("preformatted", render.spans(item.code)),
    )


def _place(place: Location) -> list[Json]:
    return [{"type": "link", "url": place.url, "text": place.name}] if place.url else render.spans(place.name)


def _notice_blocks(answer: Toast | PrivateLink) -> list[Json]:
    rows = render.actions(as_message(answer).buttons)
    return [_notice_block(answer), *(row | {"block_id": _NOTICE_BUTTONS} for row in rows)]


def _notice_block(answer: Toast | PrivateLink) -> Json:
    return render.paragraph(answer.text, *(["bold"] if is_refusal(answer) else [])) | {"block_id": NOTICE}
