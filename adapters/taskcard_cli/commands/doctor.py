"""`taskcard doctor`: what is wrong with the set-up, and how to mend it."""

from typing import TYPE_CHECKING, Annotated

import typer

from taskcard_cli import common

if TYPE_CHECKING:
    from taskcard_server.settings import Settings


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

    Says how to mend each problem, and exits with 1 if there is one. Prints the Discord invite link and the Slack
    manifest. It is safe beside a running server.
    """
    import logging

    from taskcard.platform.spec import platform_specs
    from taskcard_server.doctor import examine

    settings = common.settings_from(database_url=database_url, model=model)
    if slack_manifest:
        typer.echo(_manifest(settings))
        return
    logging.disable()  # the libraries would repeat the findings, with tracebacks
    # It is long, so it comes first and the findings stay on the screen.
    turned_on = [spec.name for spec in platform_specs() if spec.is_on(settings)]
    if "slack" in turned_on or not turned_on:
        typer.echo("The manifest for a Slack app, to paste at https://api.slack.com/apps:\n")
        typer.echo(_manifest(settings) + "\n")
    problems = 0
    for title, findings in common.run(examine(settings)).items():
        typer.secho(title, bold=True)
        for finding in findings:
            mark = typer.style("ok  ", fg="green") if finding.ok else typer.style("FAIL", fg="red")
            typer.echo(f"  {mark}  {finding.text}")
            problems += not finding.ok
    typer.echo(f"\n{problems or 'No'} problem{'' if problems == 1 else 's'} found.")
    raise typer.Exit(1 if problems else 0)


def _manifest(settings: "Settings") -> str:
    from taskcard_slack.manifest import manifest
    from taskcard_slack.spec import SlackSettings

    assert isinstance(settings, SlackSettings)
    over_http = settings.slack_signing_secret and not settings.slack_app_token
    return manifest(settings.public_url if over_http else None).rstrip()
