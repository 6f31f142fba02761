"""What `taskcard doctor` finds. No check changes anything, or takes a platform's events from a running server."""

import asyncio
from dataclasses import replace
from typing import Any

from taskcard.i18n import words_for
from taskcard.platform.doctor import Finding, findings_of
from taskcard.platform.spec import PlatformSpec, platform_specs
from taskcard.service.health import describe_database
from taskcard.tasks.identity import LOCAL_PLATFORMS
from taskcard_server.logs import Redactor, secrets_of
from taskcard_server.settings import DOTENV, TOML, Settings, misspelt_variables, variable_of


async def examine(settings: Settings) -> dict[str, list[Finding]]:
    """By title. A check that fails or hangs holds up no other."""
    checks = {
        "Settings": _settings(settings),
        "Database": _database(settings),
        **{spec.title: _platform(settings, spec) for spec in platform_specs()},
        "Model": _model(settings),
    }
    hide = Redactor(secrets_of(settings))
    results = await asyncio.gather(*map(findings_of, checks.values()))
    return {
        title: [replace(finding, text=hide(finding.text)) for finding in findings]
        for title, findings in zip(checks, results, strict=True)
    }


def doubts(settings: Settings) -> list[str]:
    """Settings that are valid, and probably not what was meant. `serve` warns of them too."""
    specs, lines = platform_specs(), misspelt_variables()
    names = [spec.name for spec in specs]
    for spec in specs:
        if spec.is_on(settings) and spec.name not in settings.allow.platforms:
            lines.append(
                f"TASKCARD_ALLOW admits nobody on {spec.title}. Add an entry such as {spec.name}:{spec.example_id}, "
                "or run taskcard init."
            )
        if spec.is_on(settings) and (spec.name, "*") in settings.deny.entries:
            lines.append(f"TASKCARD_DENY shuts out everyone on {spec.title}, whatever TASKCARD_ALLOW says.")
    for variable, listed in (("TASKCARD_ALLOW", settings.allow), ("TASKCARD_DENY", settings.deny)):
        for unknown in sorted(listed.platforms - {*names, *LOCAL_PLATFORMS}):
            lines.append(f"{variable} names {unknown}, which is not one of {', '.join(names)}.")
    return lines + [line for spec in specs for line in spec.doubts(settings)]


async def _settings(settings: Settings) -> list[Finding]:
    sources = ["the environment", *(str(path.absolute()) for path in (DOTENV, TOML) if path.is_file())]
    return [Finding(True, f"Read from {', '.join(sources)}."), *(Finding(False, line) for line in doubts(settings))]


async def _database(settings: Settings) -> list[Finding]:
    return [Finding(True, await describe_database(settings.database_url.get_secret_value()))]


async def _platform(settings: Settings, spec: PlatformSpec[Any]) -> list[Finding]:
    if not spec.is_on(settings):
        return [Finding(True, f"Off. Set {variable_of(spec.token_setting)} to turn it on.")]
    connection = spec.connect(settings)
    try:
        return await connection.examine()
    finally:
        await connection.close()


async def _model(settings: Settings) -> list[Finding]:
    if not settings.model:
        return [Finding(True, "None. Set TASKCARD_MODEL for the built-in agent. Lists work without it.")]
    from taskcard_agent.hosted import HostedAgent

    return await HostedAgent(settings.model, settings.agent, words_for(), settings.transcription_model).examine()
