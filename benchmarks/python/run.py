#!/usr/bin/env python3
"""Runs timers.py under the harness, do_bench and cuda-bench in turn, and prints the comparison.

Each time is that of a whole script, with its imports. The module `harness` must be importable.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

TIMERS = Path(__file__).with_name("timers.py")
# Each size is two cases, and two more are of one row.
JOBS = {"8": [64, 1024, 4096], "100": [128 * step for step in range(1, 50)]}


@dataclass
class Invocation:
    seconds: float
    times_ns: dict[str, float] = field(default_factory=dict)
    intervals_ns: dict[str, list[float]] = field(default_factory=dict)


def invoke(tool: str, rows: list[int], output: Path) -> Invocation:
    words = ["-m", "harness", TIMERS, "-o"] if tool == "harness" else [TIMERS, tool]
    variables = {**os.environ, "ROWS": " ".join(map(str, rows))}
    start = time.perf_counter()
    command = [sys.executable, *map(str, words), str(output)]
    subprocess.run(command, env=variables, check=True, stdout=subprocess.DEVNULL)
    made = Invocation(time.perf_counter() - start)
    result = json.loads(output.read_text())
    if tool == "do_bench":
        made.times_ns = result
    for state in result["benchmarks"][0]["states"] if tool == "cuda_bench" else ():
        (mean,) = (it for it in state["summaries"] if it["tag"] == "nv/cold/time/gpu/mean")
        made.times_ns[state["axis_values"][0]["value"]] = 1e9 * float(mean["data"][0]["value"])
    for case in result["cases"] if tool == "harness" else ():
        if not case["verified"]:
            raise SystemExit(f"{case['params']} is not verified")
        name = case["params"]["variant"]
        if name in ("softmax", "ref"):
            name = f"{case['params']['rows']} {name}"
        made.times_ns[name] = case["timing"]["median_ns"]
        made.intervals_ns[name] = case["timing"]["ci95_ns"]
    return made


def summary(made: list[Invocation]) -> str:
    times = {name: [each.times_ns[name] for each in made] for name in made[0].times_ns}
    parts = [
        f"{statistics.median(each.seconds for each in made):6.2f} s",
        f"{statistics.median(times['spin']) / 1000 - 10:5.2f} µs over 10",
    ]
    if len(made) > 1:
        spreads = [statistics.stdev(each) / statistics.mean(each) for each in times.values()]
        parts.append(f"median spread {100 * statistics.median(spreads):.2f}%")
    if len(made) > 2 and made[0].intervals_ns:
        held = [
            low <= statistics.median(times[name]) <= high
            for each in made
            for name, (low, high) in each.intervals_ns.items()
        ]
        parts.append(f"{sum(held)} of {len(held)} intervals hold the median")
    return ", ".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--tools", nargs="+", default=["harness", "do_bench", "cuda_bench"])
    parser.add_argument("--keep", type=Path, help="a folder for each invocation's own file")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for job in options.jobs:
            made: dict[str, list[Invocation]] = {tool: [] for tool in options.tools}
            for index in range(options.rounds):
                for tool in made:
                    output = Path(options.keep or scratch, f"{job}-{tool}-{index}.json")
                    made[tool].append(invoke(tool, JOBS[job], output))
            for tool in made:
                print(f"{job:>3} cases, {tool:10} {summary(made[tool])}", flush=True)


if __name__ == "__main__":
    main()
