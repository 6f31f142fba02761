"""Asking for the built-in agent's model, or none, and checking it with one request."""

import asyncio
import os
from typing import NamedTuple

from taskcard.i18n import words_for
from taskcard.platform.doctor import findings_of
from taskcard_agent.config import AgentConfig
from taskcard_cli.setup import screen
from taskcard_cli.setup.configuration import Configuration
from taskcard_server.settings import TOML, variable_of


class Provider(NamedTuple):
    title: str
    prefix: str
    key: str
    address: str
    keys_page: str = ""  # none for a server of one's own
    usual_model: str = ""


PROVIDERS = (
    Provider(
        "Anthropic",
        "anthropic",
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_BASE_URL",
        "https://console.anthropic.com/settings/keys",
        "claude-sonnet-4-6",
    ),
    Provider("OpenAI", "openai", "OPENAI_API_KEY", "OPENAI_BASE_URL", "https://platform.openai.com/api-keys"),
    Provider("Another server with OpenAI's API, such as Ollama", "openai-chat", "OPENAI_API_KEY", "OPENAI_BASE_URL"),
)
_NONE = "None: keep lists by hand, or for an agent of your own"


def set_up(configuration: Configuration) -> None:
    name, current = variable_of("model"), configuration.settings.model
    if current and screen.confirm(f"Keep {configuration.hide(current)}?") and _works(configuration, {}):
        return
    tried: dict[str, str] = {}
    titles = [_NONE, *(provider.title for provider in PROVIDERS)]
    choice = None if current else 0  # Enter alone must not remove a model
    while choice := screen.choose("Which model is to answer in the chat?", titles, choice):
        values = _ask(PROVIDERS[choice - 1], configuration, tried)
        if _works(configuration, values):
            # What the shell provides and was only kept is not copied into a file.
            configuration.save({key: value for key, value in values.items() if value != os.environ.get(key, "")})
            return
        tried |= values
    if current:
        configuration.save({name: ""})
    if configuration.settings.model:
        screen.note(f"{TOML} names a model, which stays in use until you remove it there.")
    else:
        screen.good("No model. Run `taskcard init` again whenever you want one.")


def _ask(provider: Provider, configuration: Configuration, tried: dict[str, str]) -> dict[str, str]:
    """What was `tried` is offered again, so that one typo does not mean typing everything anew."""
    known, values = {**os.environ, **tried}, {}
    address = known.get(provider.address, "")
    if not provider.keys_page:
        screen.tell("Its address is such as http://127.0.0.1:11434/v1. Leave the key empty if it asks for none.")
        shown = configuration.hide(address)
        typed = screen.ask(provider.address, shown)
        values[provider.address] = address if typed == shown else typed
    else:
        address = configuration.hide(os.environ.get(provider.address, ""))
        if address and not screen.confirm(f"{provider.address} sends the key to {address}. Keep that?"):
            values[provider.address] = ""
        screen.tell(f"Make a key at {provider.keys_page}")
    key = known.get(provider.key, "")
    values[provider.key] = screen.ask(provider.key, key, hidden=True, optional=not provider.keys_page)
    name, prefix = variable_of("model"), f"{provider.prefix}:"
    last = tried.get(name, "")
    model = screen.ask(
        "The model's name", last.removeprefix(prefix) if last.startswith(prefix) else provider.usual_model
    )
    return values | {name: prefix + model.removeprefix(prefix)}


def _works(configuration: Configuration, values: dict[str, str]) -> bool:
    screen.tell("Checking…")
    from taskcard_agent.hosted import HostedAgent

    with configuration.trying(values) as settings:
        agent = HostedAgent(settings.model or "", AgentConfig(), words_for())  # MCP servers are for `doctor`
        findings = asyncio.run(findings_of(agent.examine()))
        for finding in findings:
            (screen.good if finding.ok else screen.bad)(configuration.hide(finding.text))
    return all(finding.ok for finding in findings)
