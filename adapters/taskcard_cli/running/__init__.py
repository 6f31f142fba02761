"""`taskcard run`, `step` and `call` to a server. Scripts use them often, so they import no server code."""
