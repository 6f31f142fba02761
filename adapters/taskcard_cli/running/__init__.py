"""`taskcard run` and `taskcard step`. They wrap other commands, so they start fast and import no server code."""
