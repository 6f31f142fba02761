"""Keeping reasoning from people, where a server leaves it in the text of a message."""

import re
from dataclasses import dataclass

_NAMES = ("think", "thinking", "thought", "reasoning", "seed:think")
_OPENING = (
    *(f"<{name}>" for name in _NAMES),
    *("[THINK]", "◁think▷", "<|begin_of_thought|>", "<|START_THINKING|>", "<|channel|>analysis", "<|channel>thought"),
)
_CLOSING = (
    *(f"</{name}>" for name in _NAMES),
    *("[/THINK]", "◁/think▷", "<|end_of_thought|>", "<|END_THINKING|>", "<|channel|>final<|message|>", "<channel|>"),
)
# These begin a tool call that the server did not parse.
CALL_MARKS = ("<tool_call>", "[TOOL_CALLS]", "<|python_tag|>")
_MARK = re.compile("|".join(["`+", "\n", *map(re.escape, (*_OPENING, *_CLOSING, *CALL_MARKS))]))
_END = re.compile("|".join(map(re.escape, _CLOSING)))
_BEGUN = {mark[:end] for mark in (*_OPENING, *_CLOSING, *CALL_MARKS) for end in range(1, len(mark))}
_LONGEST_MARK = max(map(len, _BEGUN))


@dataclass(frozen=True, slots=True)
class Divided:
    answer: str
    calls: str = ""  # the rest of the text, from the first mark of a tool call
    had_reasoning: bool = False
    was_unopened: bool = False


def divided(text: str, *, may_be_unopened: bool) -> Divided:
    """A mark inside code, or one that opens in the middle of a line, is the answer's own text."""
    kept: list[str] = []
    start = at = 0
    code, had_reasoning, was_unopened = "", False, False
    while match := _MARK.search(text, at):
        mark, at = match[0], match.end()
        if mark == "\n":
            code = code if len(code) >= 3 else ""
        elif mark[0] == "`":
            code = "" if mark == code else code or mark
        elif mark in _CLOSING:
            # Reasoning may leave a backtick open, so a tag alone on its line counts unless its code block ends.
            in_code = code and (code in text[at:] or (len(code) < 3 and text[at : at + 1] != "\n"))
            if may_be_unopened and not had_reasoning and not in_code:
                kept, start, code, had_reasoning, was_unopened = [], at, "", True, True
        elif code:
            continue
        elif mark in CALL_MARKS:
            answer = "".join([*kept, text[start : match.start()]])
            if had_reasoning or not (may_be_unopened and _END.search(text, at)):  # or it is only thought of
                return Divided(answer.strip(), text[match.start() :], had_reasoning, was_unopened)
        elif not text[max(start, text.rfind("\n", start, match.start())) : match.start()].strip():
            kept.append(text[start : match.start()])
            end = _END.search(text, at)
            start = at = end.end() if end else len(text)
            had_reasoning = True
    answer = "".join([*kept, text[start:]])
    return Divided(answer.strip() if had_reasoning else answer, "", had_reasoning, was_unopened)


@dataclass
class Reasoning:
    """What one model is known to do.

    Some chat templates write the opening tag themselves, so the text looks like an answer until a lone `</think>`.
    An unfinished text is therefore shown only once a whole message has proved that this model is not of that kind.
    """

    may_be_unopened: bool
    is_unopened: bool | None = None

    def of_whole(self, text: str, *, is_cut_off: bool, came_apart: bool) -> Divided:
        """`came_apart` says that the message has its reasoning in a field of its own."""
        found = divided(text, may_be_unopened=self.may_be_unopened)
        if found.was_unopened:
            self.is_unopened = True
        elif is_cut_off:
            if self.is_unopened and not (found.had_reasoning or came_apart):
                return Divided("")
        elif self.is_unopened is None and found.answer.strip():
            self.is_unopened = False
        return found

    def of_unfinished(self, text: str, *, came_apart: bool) -> str:
        found = divided(text, may_be_unopened=self.may_be_unopened)
        if self.may_be_unopened and self.is_unopened is not False and not (found.had_reasoning or came_apart):
            return ""
        answer = found.answer
        for place in range(max(0, len(answer) - _LONGEST_MARK), len(answer)):
            if answer[place:] in _BEGUN:
                return answer[:place]
        return answer
