"""The installed product, far from this checkout. It needs a package index, so it runs only when it is named."""

import shutil
import subprocess
import sys
from pathlib import Path

import aiohttp
import pytest

from tests.fakes import serving
from tests.server import test_end_to_end as end_to_end
from tests.server.conftest import world  # noqa: F401

ROOT = Path(__file__).parent.parent

pytestmark = pytest.mark.timeout(900)


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module", params=["wheel", "git"])
def environment(request, tmp_path_factory):
    """Its dependencies are the locked ones, and nothing for development."""
    folder = tmp_path_factory.mktemp(request.param)
    source = folder / "source"
    for name in ("core", "adapters"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    if request.param == "wheel":
        run("uv", "build", "--quiet", "--out-dir", folder, cwd=source)
        [package] = folder.glob("*.whl")
    else:
        for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Source", "--no-gpg-sign"]):
            run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", *step, cwd=source)
        package = f"git+{source.as_uri()}"
    (folder / "pins.txt").write_text(run("uv", "export", "--frozen", "--no-hashes", "--no-emit-project", cwd=ROOT))
    run("uv", "venv", "--quiet", "--python", sys.executable, "env", cwd=folder)
    run("uv", "pip", "install", "-q", "--compile-bytecode", "-p", "env", "-c", "pins.txt", package, cwd=folder)
    shutil.rmtree(source)
    return folder / "env"


@pytest.fixture(autouse=True)
def installed_command(environment, monkeypatch):
    monkeypatch.setattr(serving, "COMMAND", (str(environment / "bin" / "taskcard"),))


def test_every_file_of_every_package_is_there(environment):
    [site] = environment.glob("lib/*/site-packages")
    for package in [ROOT / "core" / "taskcard", *ROOT.glob("adapters/taskcard_*")]:
        files = [file for file in package.rglob("*") if file.is_file() and "__pycache__" not in file.parts]
        assert [file for file in files if not (site / file.relative_to(package.parent)).is_file()] == []
        assert (site / package.name / "py.typed").is_file()


async def test_the_main_job_runs(tmp_path, world):  # noqa: F811
    await end_to_end.test_a_plan_is_a_live_card_on_every_platform(tmp_path, world)


async def test_the_web_chat_has_its_templates_and_its_czech(tmp_path):
    async with serving.Serving(tmp_path, {"TASKCARD_LANGUAGE": "cs"}) as server:
        link = await server.sign_in_link()
        async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as browser:
            await browser.get(link)
            page = await browser.get(server.url)
            assert page.status == 200 and "Úkoly" in await page.text()
