"""One module per command. Each imports only typer and common.py at its top, so that the help is quick."""
