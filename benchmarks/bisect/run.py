#!/usr/bin/env python3
"""Measures `harness bisect` on seeded histories, against `git bisect run` around `harness ab`.

A tenth of the commits do not compile. Of the others, half change a constant of the kernel, which
changes its code and its output but not its time, and half change only a text file. In a planted
history, one commit gives the kernel more rounds. Every search starts with no cached build.
"""

import argparse
import json
import os
import random
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROUNDS = 1000
IDENTITY = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]


def git(folder: Path, *words: str, check: bool = True) -> str:
    command = ["git", *IDENTITY, *words]
    return subprocess.run(command, cwd=folder, check=check, capture_output=True, text=True).stdout


def make_history(folder: Path, seed: int, commits: int, percent: float) -> tuple[str, str | None]:
    """Returns the first commit, and the planted one unless `percent` is 0."""
    chance = random.Random(seed)
    planted = chance.randint(1, commits)
    # With a broken commit just before it, no search could name the planted one.
    may_break = [n for n in range(1, commits) if n not in (planted - 1, planted)]
    broken = set(chance.sample(may_break, commits // 10))
    folder.mkdir()
    git(folder, "init", "-q")
    shutil.copy(Path(__file__).with_name("mix.cu"), folder)
    salt = 12345
    for number in range(commits + 1):
        salt += chance.choice([0, 2])
        rounds = round(ROUNDS * (1 + percent / 100)) if number >= planted else ROUNDS
        header = f"constexpr int kRounds = {rounds};\nconstexpr unsigned kSalt = {salt};\n"
        (folder / "mix.h").write_text(header + ("unfinished\n" if number in broken else ""))
        (folder / "notes.txt").write_text(f"{number}\n")
        git(folder, "add", "-A")
        git(folder, "commit", "-qm", f"Change {number}")
    hashes = git(folder, "rev-list", "--reverse", "HEAD").split()
    return hashes[0], hashes[planted] if percent else None


def by_harness(folder: Path, good: str, harness: str, options: list[str]) -> str | None:
    command = [harness, "bisect", "mix.cu", good, "--format", "json", *options]
    ran = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE)
    found = json.loads(ran.stdout)
    device = found["diff"]["new"]["devices"][0]["name"]
    print(f"  {device}: {found['cause']}, {found['built']} built, {found['timed']} timed")
    print(f"  the last pair's ratio is {found['diff']['cases'][0].get('ratio')}")
    return "several" if found["candidates"] else found["first_bad"]


def by_git(folder: Path, good: str, harness: str, options: list[str]) -> str | None:
    ab = [harness, "ab", "mix.cu", f"git:{good}", ".", "--allow", "output_changed", *options]
    git(folder, "bisect", "start", "HEAD", good)
    script = shlex.join(ab) + "; status=$?; exit $((status == 2 ? 125 : status))"
    printed = git(folder, "bisect", "run", "sh", "-c", script, check=False)
    git(folder, "bisect", "reset")
    named = [line.split()[0] for line in printed.splitlines() if "is the first" in line]
    return named[0] if named else "several"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to the harness.")
    parser.add_argument("--harness", default="harness")
    parser.add_argument("--commits", type=int, default=100)
    parser.add_argument("--percent", type=float, default=3, help="the planted slowdown")
    parser.add_argument("--planted", type=int, default=10, help="histories with a slowdown")
    parser.add_argument("--flat", type=int, default=10, help="histories with none")
    parser.add_argument("--by-git", type=int, default=3, help="planted ones for git bisect too")
    given, options = parser.parse_known_args()
    harness = os.path.abspath(shutil.which(given.harness) or given.harness)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        for title, search, count, percent in (
            ("harness bisect, planted", by_harness, given.planted, given.percent),
            ("harness bisect, flat", by_harness, given.flat, 0),
            ("git bisect run, planted", by_git, given.by_git, given.percent),
        ):
            right, seconds = 0, []
            for seed in range(count):
                folder = Path(scratch, "history")
                for old in (folder, Path(scratch, "harness/builds")):
                    shutil.rmtree(old, ignore_errors=True)
                good, planted = make_history(folder, seed, given.commits, percent)
                start = time.perf_counter()
                is_right = search(folder, good, harness, options) == planted
                seconds.append(time.perf_counter() - start)
                right += is_right
                print(f"  seed {seed}: {'right' if is_right else 'WRONG'}, {seconds[-1]:.1f} s")
            if seconds:
                print(f"{title}: {right} of {count} right, mean {statistics.mean(seconds):.1f} s")


if __name__ == "__main__":
    main()
