"""The real Claude Code and Codex against a scripted model, in a network namespace that has only loopback.

    python -m tests.coding_agents [-x] [-k words] [tests/coding_agents/test_codex.py]

That installs both programs once, and starts pytest in the namespace. A plain `pytest` leaves this folder out.
"""
