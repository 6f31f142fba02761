"""What `taskcard init` says where it has no terminal to ask in."""

from taskcard.platform.spec import platform_specs
from taskcard_cli.setup.model import PROVIDERS
from taskcard_cli.setup.platforms import Spec, asks_of
from taskcard_server.settings import variable_of


def by_hand(only: Spec | None) -> str:
    lines = [
        "There is no terminal to ask in, so nothing was changed. Run `taskcard init` in one, or set these variables",
        "in the environment, or in a .env that only you can read (chmod 600 .env).",
    ]
    for spec in [only] if only else platform_specs():
        lines += ["", spec.title]
        if spec.name == "slack":
            lines.append("  (`taskcard doctor --slack-manifest` prints the manifest.)")
        for field, where in asks_of(spec).items():
            lines += [f"  {variable_of(field)}", f"      {where}"]
        lines += [
            f"  TASKCARD_ALLOW={spec.name}:{spec.example_id}",
            "      With your own id. The bot's refusal or its log shows that. Commas separate entries.",
        ]
    lines += ["", "A model, if the bot is to answer"]
    for provider in PROVIDERS:
        needs = provider.key if provider.keys_page else provider.address
        lines.append(f"  TASKCARD_MODEL={provider.prefix}:{provider.usual_model or 'NAME'} and {needs}")
    return "\n".join([*lines, "", "Then `taskcard doctor` checks them, and `taskcard serve` starts the bot."])
