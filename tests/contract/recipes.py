"""The programs of docs/own-bot.md, and those of the last release's manual, as they are printed there."""

import asyncio
import os
import re
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from tests.mcp_adapter.outside import isolated

ROOT = Path(__file__).parents[2]
PAGES = ROOT / "docs" / "own-bot.md", Path(__file__).with_name("released_recipes.md")
RECIPES = {
    code.split()[1]: code
    for page in PAGES
    for code in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
}


def documented_example(name, folder, monkeypatch):
    """The names that a recipe defines, with `folder` as its working directory."""
    (folder / "my_agent.py").write_text(RECIPES["my_agent.py"], "utf-8")
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)
    example = {"__name__": "example"}
    exec(compile(RECIPES[name], name, "exec"), example)
    return example


@asynccontextmanager
async def running_recipe(folder, start, **env):
    """A process with the recipes beside it. `start` points the SDK at a fake, and then runs one of them."""
    for name, code in RECIPES.items():
        (folder / name).write_text(code, "utf-8")
    # A test run in the background inherits an ignored Ctrl-C.
    start = f"import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n{start}"
    env["PYTHONPATH"] = os.pathsep.join([str(ROOT / "core"), str(ROOT / "adapters")])
    with (folder / "stderr").open("w") as errors:
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-c", start, cwd=folder, env=isolated(folder) | env, stderr=errors
        )
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
        print((folder / "stderr").read_text())


async def end_with(process, signal):
    process.send_signal(signal)
    return await asyncio.wait_for(process.wait(), 60)
