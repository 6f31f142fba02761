"""Lists and everything kept beside them, on SQLite or PostgreSQL."""
