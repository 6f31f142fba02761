"""The terminal program around the chat."""

import traceback
from queue import SimpleQueue

from rich.text import Text
from textual.app import App

from taskcard.text import drawn
from taskcard_cli.terminal.chat import Chat
from taskcard_cli.terminal.session import TerminalSession


class ChatApp(App[None]):
    """`warnings` are lines of the log, shown as notices because standard error is out of sight."""

    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    TITLE = "taskcard"

    def __init__(self, session: TerminalSession, warnings: SimpleQueue[str]) -> None:
        super().__init__()
        self._chat = Chat(session, warnings)

    def get_default_screen(self) -> Chat:
        return self._chat

    def _fatal_error(self) -> None:
        """Textual's own report prints every local variable, with people's private text and the database's password."""
        self.panic(Text(drawn("".join(traceback.format_exception(self._exception)))))
