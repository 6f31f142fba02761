from tests.coding_agents.programs import CLAUDE_CODE_VERSION, CODEX_VERSION


async def test_the_programs_are_the_pinned_ones(claude, codex):
    assert CLAUDE_CODE_VERSION in (await claude.run("claude", "--version")).out
    assert CODEX_VERSION in (await codex.run("codex", "--version")).out
