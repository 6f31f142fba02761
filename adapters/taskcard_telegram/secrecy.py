"""These names are in `taskcard_telegram.client` now. This file goes with its last importer."""

from taskcard_telegram.client import keep_messages_out_of_logs, keep_token_out_of_logs

__all__ = ["keep_messages_out_of_logs", "keep_token_out_of_logs"]
