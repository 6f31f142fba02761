"""The web chat: pages rendered on the server, and kept current through server-sent events."""
