"""The errors that leave the core, named for what went wrong."""


class TaskcardError(Exception):
    """The root of every error that taskcard raises. Its text is one line that a person can act on."""


class SetupError(TaskcardError):
    """A setting, token or database is wrong, and trying again will not help."""


class StoreUnavailable(TaskcardError):
    """The database is locked, full or out of reach. A later call may succeed."""


class Stopped(TaskcardError):
    """The work was ended from outside: by Stop, by the program's shutdown, or because its turn is gone."""


class ListGone(TaskcardError):
    """The list with this identity was removed."""


class TurnBusy(TaskcardError):
    """Another process runs this list's turn."""


class TurnLost(TaskcardError):
    """The caller's turn has ended or passed to another process."""
