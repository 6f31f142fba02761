"""`taskcard doctor`: what is wrong with the set-up, and how to mend it."""

from typing import TYPE_CHECKING, Annotated

import typer

from taskcard_cli import common

if TYPE_CHECKING:
    from taskcard.platform.doctor import Finding


def register(app: typer.Typer) -> None:
    app.command()(doctor)


def doctor(
    database_url: common.DatabaseUrl = None,
    model: common.Model = None,
    slack_manifest: Annotated[
        bool, typer.Option("--slack-manifest", help="Print only the manifest for a Slack app.")
    ] = False,
) -> None:
    """Check the settings, database, tokens and model.

    Begins with the problems and how to mend each, and exits with 1 if there is one. It is safe beside a running server.
    """
    import logging

    from taskcard.platform.spec import platform_specs
    from taskcard_server.doctor import examine

    settings, specs = common.settings_from(database_url=database_url, model=model), platform_specs()
    manifests = {spec.title: spec.manifest(settings) for spec in specs if spec.manifest}
    if slack_manifest:
        typer.echo(manifests["Slack"])
        return
    logging.disable()  # the libraries would repeat the findings, with tracebacks
    found = common.run(examine(settings))
    problems = sum(not finding.ok for findings in found.values() for finding in findings)
    verdict = _verdict(problems, any(spec.is_on(settings) for spec in specs), bool(settings.model))
    typer.secho(verdict + "\n", bold=True)
    if problems:
        _print(found, ok=False)
        typer.echo("\nThe rest is in order:\n")
    _print(found, ok=True)
    for title, manifest in manifests.items():
        if any(finding.needs_manifest for finding in found[title]):
            typer.echo(f"\nThis manifest has all that the {title} app lacks. Paste it in, and reinstall the app:\n")
            typer.echo(f"{manifest}\n\n{verdict} See the top.")
    raise typer.Exit(1 if problems else 0)


def _verdict(problems: int, has_platform: bool, has_model: bool) -> str:
    found = f"{problems} problem{'' if problems == 1 else 's'} found."
    if has_platform:
        return found if problems else "No problems found."
    missing = "No chat platform is set up" if has_model or problems else "Nothing is set up yet"
    return f"{found if problems else ''} {missing}. Run `taskcard init` to put a card in your chat.".lstrip()


def _print(found: dict[str, list["Finding"]], *, ok: bool) -> None:
    mark = typer.style("ok  ", fg="green") if ok else typer.style("FAIL", fg="red")
    for title, findings in found.items():
        if lines := [f"  {mark}  {finding.text}" for finding in findings if finding.ok == ok]:
            typer.secho(title, bold=True)
            typer.echo("\n".join(lines))
