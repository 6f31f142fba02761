"""The terminal chat, on Textual."""
