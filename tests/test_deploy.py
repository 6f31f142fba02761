"""The files in deploy/ agree with the product. Their own tools check their syntax: see docs/deployment.md."""

import re
from pathlib import Path

import pytest
import yaml

from taskcard_server.settings import Settings, variable_of
from taskcard_server.signals import SHUTDOWN_SECONDS
from tests.fakes.serving import Serving

DEPLOY = Path(__file__).parent.parent / "deploy"
POD = yaml.safe_load((DEPLOY / "kubernetes" / "deployment.yaml").read_text())["spec"]["template"]["spec"]
FILES = sorted(file for file in DEPLOY.rglob("*") if file.is_file() and file.suffix != ".toml")


@pytest.mark.parametrize("file", FILES, ids=lambda file: str(file.relative_to(DEPLOY)))
def test_only_real_settings_are_named(file):
    assert set(re.findall(r"TASKCARD_[A-Z_]+", file.read_text())) <= set(map(variable_of, Settings.model_fields))


def test_every_supervisor_waits_for_the_shutdown():
    compose = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]["taskcard"]
    pause = int(POD["containers"][0]["lifecycle"]["preStop"]["exec"]["command"][1])
    assert int(compose["stop_grace_period"].removesuffix("s")) > SHUTDOWN_SECONDS
    assert POD["terminationGracePeriodSeconds"] - pause > SHUTDOWN_SECONDS
    assert int(re.search(r"TimeoutStopSec=(\d+)", (DEPLOY / "taskcard.service").read_text())[1]) > SHUTDOWN_SECONDS


def test_the_data_folder_outlives_a_container():
    compose = yaml.safe_load((DEPLOY / "compose.yaml").read_text())
    [(volume, path)] = [each.split(":") for each in compose["services"]["taskcard"]["volumes"]]
    assert volume in compose["volumes"]
    assert f"XDG_DATA_HOME={path} " in (DEPLOY / "Dockerfile").read_text()


def test_matrix_keys_lie_on_a_volume_that_the_replicas_share():
    patch, claim = (
        yaml.safe_load((DEPLOY / "kubernetes-matrix" / name).read_text()) for name in ("deployment.yaml", "claim.yaml")
    )
    pod = patch["spec"]["template"]["spec"]
    [container], [volume] = pod["containers"], pod["volumes"]
    [folder], [mount] = container["env"], container["volumeMounts"]
    assert container["name"] == POD["containers"][0]["name"]
    assert folder["name"] == variable_of("matrix_keys_folder")
    assert Path(folder["value"]).is_relative_to(mount["mountPath"])
    assert (volume["name"], volume["persistentVolumeClaim"]["claimName"]) == (mount["name"], claim["metadata"]["name"])
    assert claim["spec"]["accessModes"] == ["ReadWriteMany"]


@pytest.mark.slow
async def test_the_probes_are_answered_whatever_their_host(tmp_path):
    [container] = POD["containers"]
    assert container["ports"][0]["containerPort"] == Settings.model_fields["port"].default
    async with Serving(tmp_path, {"TASKCARD_ENDPOINTS": "web"}) as server:
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            page = await server.get(container[probe]["httpGet"]["path"], headers={"Host": "pod.invalid:8321"})
            assert page.status == 200
