"""Asking for what a platform's spec names, and checking each answer."""

import asyncio
from collections.abc import Sequence
from typing import Any

import typer
from pydantic import SecretStr

from taskcard.delivery.errors import NotAllowed
from taskcard.errors import SetupError
from taskcard.platform.connection import PasswordLogin
from taskcard.platform.doctor import Finding, findings_of
from taskcard.platform.spec import PlatformSpec, platform_specs
from taskcard_cli.setup import screen
from taskcard_cli.setup.configuration import Configuration
from taskcard_server.settings import Settings, variable_of

Spec = PlatformSpec[Any]


def named(name: str) -> Spec:
    specs = {spec.name: spec for spec in platform_specs()}
    if name.strip().lower() not in specs:
        raise SetupError(f"--platform must be one of {', '.join(specs)}.")
    return specs[name.strip().lower()]


def asks_of(spec: Spec) -> dict[str, str]:
    return dict(spec.asks) or {spec.token_setting: f"Get the bot's token from {spec.title}."}


def choose(configuration: Configuration) -> Spec:
    specs = platform_specs()
    on = [at for at, spec in enumerate(specs) if spec.is_on(configuration.settings)]
    titles = [spec.title + (" (set up already)" if at in on else "") for at, spec in enumerate(specs)]
    return specs[screen.choose("Where do you want the card?", titles, on[0] if on else None)]


def set_up(spec: Spec, configuration: Configuration) -> None:
    asks, findings = asks_of(spec), list[Finding]()
    fields, start = list(asks), 0
    if any(getattr(configuration.settings, field) for field in fields):
        findings = _check(spec, configuration, {})
        start = _first_at_fault(findings, fields)
        _show(findings if start == len(fields) else [each for each in findings if each.ok])
        if start == len(fields) and screen.confirm(f"Keep this {spec.title} bot?"):
            return
        start %= len(fields)
        if getattr(configuration.settings, fields[start]):
            _show([each for each in findings if _first_at_fault([each], fields) == start and not each.ok])
    if spec.manifest and not start:
        typer.echo(f"\n{spec.manifest(configuration.settings)}")
    answers: dict[str, str] = {}
    for at in range(start, len(fields)):
        screen.tell(f"\n{asks[fields[at]]}")
        answers[variable_of(fields[at])], findings = _ask_until_it_works(spec, configuration, answers, at)
        # Another bot is replaced whole or not at all, or its token could go to the wrong server.
        if not any(getattr(configuration.settings, later) for later in fields[at + 1 :]):
            configuration.save(answers)
            answers = {}
            if _first_at_fault(findings, fields) == len(fields):
                break  # other settings may stand in for the rest
        if at + 1 < len(fields):
            screen.good("That works.")
    _show(findings)


def _ask_until_it_works(
    spec: Spec, configuration: Configuration, earlier: dict[str, str], at: int
) -> tuple[str, list[Finding]]:
    """An answer works once the check gets as far as a later field."""
    fields = list(asks_of(spec))
    field, name = fields[at], variable_of(fields[at])
    current = None if earlier else getattr(configuration.settings, field)
    is_secret = field == spec.token_setting or "SecretStr" in str(Settings.model_fields[field].annotation)
    value = current.get_secret_value() if isinstance(current, SecretStr) else str(current or "")
    while True:
        with configuration.trying(earlier) as settings:
            token = _log_in(spec, settings) if spec.logs_in and field == spec.token_setting else None
        answer = token or screen.ask(name, value, hidden=is_secret)
        findings = _check(spec, configuration, earlier | {name: answer}, without=fields[at + 1 :])
        if _first_at_fault(findings, fields) > at:
            return answer, findings
        _show([each for each in findings if not each.ok])
        if not any(variable_of(each) in finding.text for each in fields for finding in findings):
            value = answer  # the fault may be the network's, so Enter tries it again


def _first_at_fault(findings: list[Finding], fields: list[str]) -> int:
    """Past the last if all work. A check that failed outright, and names none, counts against the first."""
    problems = " ".join(finding.text for finding in findings if not finding.ok)
    otherwise = len(fields) if any(finding.ok for finding in findings) else 0
    return next((at for at, field in enumerate(fields) if variable_of(field) in problems), otherwise)


def _check(
    spec: Spec, configuration: Configuration, values: dict[str, str], without: Sequence[str] = ()
) -> list[Finding]:
    async def examine(settings: Settings) -> list[Finding]:
        connection = spec.connect(settings)
        try:
            return await findings_of(connection.examine())
        finally:
            await connection.close()

    screen.tell("Checking…")
    is_well_formed = False
    try:
        with configuration.trying(values) as settings:
            is_well_formed = True
            found = asyncio.run(examine(settings.model_copy(update=dict.fromkeys(without))))
            return [Finding(each.ok, configuration.hide(each.text), each.is_aside) for each in found]
    except SetupError as error:
        if is_well_formed and not any(variable_of(field) in str(error) for field in asks_of(spec)):
            raise  # as for a library that is missing, which no answer can mend
        return [Finding(False, str(error))]


def _log_in(spec: Spec, settings: Settings) -> str | None:
    """None if they would rather paste a token."""
    tokens: list[str] = []

    async def log_in(user: str, password: str) -> list[Finding]:
        connection = spec.connect(settings)
        assert isinstance(connection, PasswordLogin)
        try:
            tokens.append(await connection.token_for(user, password))
        except NotAllowed:
            return [Finding(False, "That user name or password is wrong.")]
        finally:
            await connection.close()
        return []

    while user := screen.ask("The bot's user name (Enter to paste a token instead)", optional=True):
        password = typer.prompt("Its password (hidden, and not saved)", hide_input=True)
        _show(asyncio.run(findings_of(log_in(user, password))))
        if tokens:
            return tokens[0]
    return None


def _show(findings: list[Finding]) -> None:
    for finding in findings:
        if not finding.is_aside:
            (screen.good if finding.ok else screen.bad)(finding.text)
