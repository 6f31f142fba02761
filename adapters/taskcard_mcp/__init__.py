"""Outside agents: the MCP server, Claude Code's hooks, and calls from scripts."""
