"""A network namespace that has only loopback, so that the real programs can reach nothing but the test."""

import os
import shutil
import socket
import subprocess

_INSIDE, _REFUSAL = "CODING_AGENTS_NAMESPACE", "CODING_AGENTS_REFUSAL"
_ENTER = f'ip link set lo up && export {_INSIDE}="$(readlink /proc/self/ns/net)" && exec "$@"'


def run(command):
    """Runs pytest in a new namespace. Where there is none to be had, its tests learn why, and skip."""
    env = os.environ | {"PATH": os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/sbin"])}
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    enter = ["unshare", "--net", *as_root, "sh", "-c", _ENTER, "sh"]
    if not shutil.which("unshare"):
        refusal = "there is no `unshare` command"
    elif (trial := subprocess.run([*enter, "true"], env=env, capture_output=True, text=True)).returncode:
        refusal = trial.stderr.strip()
    else:
        os.execvpe("unshare", [*enter, *command], env)
    os.execve(command[0], command, env | {_REFUSAL: f"no network namespace could be made: {refusal}"})


def problem():
    """Why this process is not shut in, if so. A machine's own loopback will not do: a proxy may listen there."""
    is_ours = _INSIDE in os.environ and os.environ[_INSIDE] == os.readlink("/proc/self/ns/net")
    if is_ours and [name for _, name in socket.if_nameindex()] == ["lo"]:
        return None
    return os.environ.get(_REFUSAL) or "not in a namespace with only loopback: use `python -m tests.coding_agents`"
