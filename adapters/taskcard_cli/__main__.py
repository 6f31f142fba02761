"""`python -m taskcard_cli`."""

from taskcard_cli.main import main

main()
