"""Changes on one PostgreSQL server, which runs on the same cores, beside the release's."""

import os
import subprocess
import time
from pathlib import Path

from tests.benchmarks._release import COMMIT, contestants
from tests.benchmarks.figure import Figure
from tests.fakes.postgres import PostgresCluster

ROUNDS, SECONDS, SET_UP_SECONDS = 5, 3, 5


def measure(cluster, count, python, env):
    """Changes a second, and milliseconds of CPU for each."""
    start = time.time() + SET_UP_SECONDS
    script = Path(__file__).with_name("_postgres_writers.py")
    command = [python, script, cluster.new_database(), str(start), str(start + SECONDS)]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | env) for _ in range(count)]
    changes, cpu = map(sum, zip(*(map(float, each.communicate()[0].split()) for each in processes), strict=True))
    return changes / SECONDS, 1000 * cpu / changes


def run():
    figures, pythons = [], contestants()
    with PostgresCluster(durable=True) as cluster:
        for count in (1, 3):
            # In turns, since a virtual machine's speed drifts. The round with the median ratio counts.
            rounds = [[measure(cluster, count, *pythons[name]) for name in ("ours", "release")] for _ in range(ROUNDS)]
            (rate, we), (their_rate, they) = sorted(rounds, key=lambda pair: pair[0][1] / pair[1][1])[ROUNDS // 2]
            what = f"PostgreSQL, {count} process{'es' * (count > 1)}: our CPU for a change"
            text = f"{we:.2f} ms, {we / they:.2f} of {COMMIT}'s; {rate:,.0f} changes a second against {their_rate:,.0f}"
            figures.append(Figure(what, text, "at most 0.6", we <= 0.6 * they))
    return figures
