"""axe-core's accessibility rules. The first test that needs it installs the pinned version from npm."""

import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from tests.fakes.needs import missing

VERSION = "4.14.1"
_SCRIPT = Path(__file__).parents[3] / ".cache" / f"axe-core-{VERSION}.js"
_VIOLATIONS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
  .flatMap((rule) => rule.nodes.map((node) => `${rule.id} at ${node.target}: ${node.failureSummary}`))"""


async def is_accessible(page):
    """Checks the page as it stands, in light and dark. Behind an open dialog, nothing is checked."""
    if not await page.evaluate("'axe' in window"):
        await page.evaluate(_source())  # through the debugger, so the page's content security policy stays on
    for scheme in ("dark", "light"):
        await page.emulate_media(color_scheme=scheme)
        violations = await page.evaluate(_VIOLATIONS)
        assert not violations, "\n".join([f"In {scheme}:", *violations])


@cache
def _source():
    if not _SCRIPT.exists():
        npm = shutil.which("npm") or missing("npm is not installed, and axe-core comes from it.")
        _SCRIPT.parent.mkdir(exist_ok=True)
        # Moved into place whole, since several test processes may get here at once.
        with tempfile.TemporaryDirectory(dir=_SCRIPT.parent) as folder:
            options = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"]
            command = [npm, "install", "--prefix", folder, *options, f"axe-core@{VERSION}"]
            if (result := subprocess.run(command, capture_output=True, text=True)).returncode:
                missing(f"npm could not install axe-core: {result.stderr}")
            Path(folder, "node_modules", "axe-core", "axe.min.js").replace(_SCRIPT)
    return _SCRIPT.read_text()
