"""The two providers' wire formats, for the scripted model."""

import json
import re
import time

PIECE_LENGTH = 16
MOST_TOOLS = 128
ERROR_TYPES = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}


def _blocks(content, kind):
    return [block for block in content if block["type"] == kind] if isinstance(content, list) else []


def text_of(content):
    return content if isinstance(content, str) else "\n".join(block["text"] for block in _blocks(content, "text"))


def _pieces(text):
    return [text[start : start + PIECE_LENGTH] for start in range(0, len(text), PIECE_LENGTH)]


def _schema_problem(schema):
    if isinstance(schema, list):
        return next(filter(None, map(_schema_problem, schema)), None)
    if not isinstance(schema, dict):
        return None
    if schema.get("type") == "array" and not isinstance(schema.get("items"), dict):
        return "array schema missing items"
    if isinstance(schema.get("required"), bool) or isinstance(schema.get("exclusiveMinimum"), bool):
        return "the schema must match JSON Schema draft 2020-12"
    return _schema_problem(list(schema.values()))


def tools_problem(tools):
    """What OpenAI or Anthropic would refuse."""
    if len(tools) > MOST_TOOLS:
        return f"tools: expected at most {MOST_TOOLS}"
    for tool in (each.get("function", each) for each in tools):
        schema = tool.get("parameters", tool.get("input_schema"))
        if not re.fullmatch(r"[\w-]{1,64}", tool["name"], re.ASCII):
            return f"{tool['name']} is no valid name"
        if schema.get("type") != "object" or schema.keys() & {"anyOf", "oneOf", "allOf", "enum", "not"}:
            return f"{tool['name']}: the schema must be a plain object at the top level"
        if not all(re.fullmatch(r"[\w.-]{1,64}", name, re.ASCII) for name in schema.get("properties", {})):
            return f"{tool['name']}: a property's key does not match the pattern"
        if problem := _schema_problem(schema):
            return f"{tool['name']}: {problem}"
    return None


class Wire:
    """One response in a provider's format."""

    def __init__(self, body, step, number, usage):
        self.body, self.step, self.number = body, step, number
        self.input_tokens, self.output_tokens = usage

    @classmethod
    def history_problem(cls, messages):
        """Name what the provider would refuse: every tool call needs exactly one result, straight after it."""
        if not messages:
            return "messages must not be empty"
        waiting = []
        for message in messages:
            results = cls.results(message)
            for call_id, _ in results:
                if call_id not in waiting:
                    return f"tool result {call_id} answers no preceding tool call"
                waiting.remove(call_id)
            if waiting and not results:
                break
            calls = cls.call_ids(message)
            if message["role"] == "assistant" and not calls and message.get("content") in (None, []):
                return "an assistant message needs content or tool calls"
            waiting += calls
        return f"tool calls have no result straight after them: {', '.join(waiting)}" if waiting else None

    @staticmethod
    def error(status, message):
        return {"type": "error", "error": {"type": ERROR_TYPES.get(status, "api_error"), "message": message}}


class OpenAI(Wire):
    name = "openai"

    @classmethod
    def strict_problem(cls, messages):
        """The rules of Mistral and of the strictest templates. An id is its own, or one of nine characters."""
        roles = [message["role"] for message in messages]
        roles = roles[roles[0] in ("system", "developer") :]
        follows = {None: ["user"], "user": ["assistant"], "assistant": ["user", "tool"], "tool": ["tool", "assistant"]}
        for before, role in zip([None, *roles], roles, strict=False):
            if role not in follows[before]:
                return f"unexpected role {role} after role {before}"
        ids = [each for message in messages for each in cls.call_ids(message)]
        if wrong := [each for each in ids if not re.fullmatch(r"[A-Za-z0-9]{9}|call_\d+_\d+", each)]:
            return f"tool call id {wrong[0]} must be a-z, A-Z, 0-9, with a length of 9"
        return "the last role must be user or tool" if roles[-1] == "assistant" else None

    @staticmethod
    def call_ids(message):
        return [call["id"] for call in message.get("tool_calls") or []]

    @staticmethod
    def results(message):
        return [(message["tool_call_id"], text_of(message["content"]))] if message["role"] == "tool" else []

    def whole(self):
        message = {"role": "assistant", "content": self.step.text or None}
        if self.step.reasoning:
            message["reasoning_content"] = self.step.reasoning
        if self.step.calls:
            message["tool_calls"] = [self._call(index, *call) for index, call in enumerate(self.step.calls)]
        choice = {"index": 0, "message": message, "finish_reason": self._finish_reason()}
        return self._envelope("chat.completion", choices=[choice], usage=self._usage())

    def events(self):
        for delta in self._deltas():
            yield self._chunk(choices=[{"index": 0, "delta": delta, "finish_reason": None}])
        yield self._chunk(choices=[{"index": 0, "delta": {}, "finish_reason": self._finish_reason()}])
        if (self.body.get("stream_options") or {}).get("include_usage"):
            yield self._chunk(choices=[], usage=self._usage())
        yield "data: [DONE]\n\n"

    def _deltas(self):
        yield {"role": "assistant"}
        yield from ({"reasoning_content": piece} for piece in _pieces(self.step.reasoning))
        yield from ({"content": piece} for piece in _pieces(self.step.text))
        for index, (name, arguments) in enumerate(self.step.calls):
            yield {"tool_calls": [{"index": index} | self._call(index, name, "")]}
            for piece in _pieces(arguments):
                yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}

    def _call(self, index, name, arguments):
        function = {"name": name, "arguments": arguments}
        return {"id": f"call_{self.number}_{index}", "type": "function", "function": function}

    def _finish_reason(self):
        return "length" if self.step.is_cut_off else "tool_calls" if self.step.calls else "stop"

    def _usage(self):
        total = self.input_tokens + self.output_tokens
        return {"prompt_tokens": self.input_tokens, "completion_tokens": self.output_tokens, "total_tokens": total}

    def _envelope(self, kind, **fields):
        head = {"id": f"chatcmpl-{self.number}", "object": kind, "created": int(time.time())}
        return head | {"model": self.body["model"]} | fields

    def _chunk(self, **fields):
        return f"data: {json.dumps(self._envelope('chat.completion.chunk', **fields))}\n\n"


class Anthropic(Wire):
    name = "anthropic"

    @classmethod
    def strict_problem(cls, messages):
        ids = [each for message in messages for each in cls.call_ids(message)]
        if len(set(ids)) < len(ids) or not all(re.fullmatch(r"[\w-]+", each, re.ASCII) for each in ids):
            return "tool_use ids must be unique, and match the pattern"
        if any(not block["text"].strip() for each in messages for block in _blocks(each["content"], "text")):
            return "text content blocks must contain non-whitespace text"
        return None

    @staticmethod
    def call_ids(message):
        return [block["id"] for block in _blocks(message["content"], "tool_use")]

    @staticmethod
    def results(message):
        blocks = _blocks(message["content"], "tool_result")
        return [(block["tool_use_id"], text_of(block.get("content"))) for block in blocks]

    def whole(self):
        return self._message([block for block, _, _ in self._content()], self._stop_reason(), self.output_tokens)

    def events(self):
        yield self._event("message_start", message=self._message([], None, 0))
        for index, (block, emptied, deltas) in enumerate(self._content()):
            yield self._event("content_block_start", index=index, content_block=block | emptied)
            yield from (self._event("content_block_delta", index=index, delta=delta) for delta in deltas)
            yield self._event("content_block_stop", index=index)
        stop = {"stop_reason": self._stop_reason(), "stop_sequence": None}
        yield self._event("message_delta", delta=stop, usage={"output_tokens": self.output_tokens})
        yield self._event("message_stop")

    def _content(self):
        """Yield each block, the fields that start empty in a stream, and the deltas that fill them."""
        if reasoning := self.step.reasoning:
            deltas = [{"type": "thinking_delta", "thinking": piece} for piece in _pieces(reasoning)]
            deltas.append({"type": "signature_delta", "signature": "signed"})
            block = {"type": "thinking", "thinking": reasoning, "signature": "signed"}
            yield block, {"thinking": "", "signature": ""}, deltas
        if text := self.step.text:
            deltas = [{"type": "text_delta", "text": piece} for piece in _pieces(text)]
            yield {"type": "text", "text": text}, {"text": ""}, deltas
        for index, (name, arguments) in enumerate(self.step.calls):
            try:
                parsed = json.loads(arguments)
            except ValueError:
                parsed = {}  # only a stream can carry broken JSON
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in _pieces(arguments)]
            block = {"type": "tool_use", "id": f"toolu_{self.number}_{index}", "name": name, "input": parsed}
            yield block, {"input": {}}, deltas

    def _stop_reason(self):
        return "max_tokens" if self.step.is_cut_off else "tool_use" if self.step.calls else "end_turn"

    def _message(self, content, stop_reason, output_tokens):
        return {
            "id": f"msg_{self.number}",
            "type": "message",
            "role": "assistant",
            "model": self.body["model"],
            "content": content,
            "stop_reason": stop_reason,
            "stop_sequence": None,
            "usage": {"input_tokens": self.input_tokens, "output_tokens": output_tokens},
        }

    @staticmethod
    def _event(kind, **fields):
        return f"event: {kind}\ndata: {json.dumps({'type': kind} | fields)}\n\n"
