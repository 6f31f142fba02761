"""What /metrics shows. No label names a user or a conversation."""

from typing import Protocol

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class Part(Protocol):
    """Something whose readiness is reported."""

    @property
    def name(self) -> str: ...

    @property
    def state(self) -> str: ...

    @property
    def is_ready(self) -> bool: ...


class Metrics:
    """It is delivery's observer too."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._card_lag = Histogram(
            "taskcard_card_lag_seconds",
            "From a change to the card that shows it.",
            ["platform"],
            buckets=(0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 300),
            registry=registry,
        )
        self._platform_calls = Counter(
            "taskcard_platform_calls", "Requests to a platform.", ["platform", "call", "result"], registry=registry
        )
        self._tool_calls = Histogram(
            "taskcard_tool_seconds",
            "Calls of the task tools.",
            ["tool", "result"],
            buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 1, 5),
            registry=registry,
        )
        self._turns = Histogram(
            "taskcard_turn_seconds",
            "Turns of the built-in agent.",
            ["platform", "outcome"],
            buckets=(1, 5, 15, 30, 60, 180, 600, 1800),
            registry=registry,
        )
        self._tokens = Counter(
            "taskcard_model_tokens", "Tokens of the built-in agent.", ["platform", "direction"], registry=registry
        )
        self._ready = Gauge("taskcard_ready", "1 while this part is ready.", ["part"], registry=registry)

    def card_lag(self, platform: str, seconds: float) -> None:
        self._card_lag.labels(platform).observe(seconds)

    def platform_call(self, platform: str, call: str, result: str) -> None:
        self._platform_calls.labels(platform, call, result).inc()

    def tool_call(self, tool: str, refused: bool, seconds: float) -> None:
        self._tool_calls.labels(tool, "refused" if refused else "ok").observe(seconds)

    def turn(self, platform: str, outcome: str, seconds: float) -> None:
        self._turns.labels(platform, outcome).observe(seconds)

    def tokens(self, platform: str, input_tokens: int, output_tokens: int) -> None:
        self._tokens.labels(platform, "input").inc(input_tokens)
        self._tokens.labels(platform, "output").inc(output_tokens)

    def watch(self, part: Part) -> None:
        self._ready.labels(part.name).set_function(lambda: part.is_ready)
