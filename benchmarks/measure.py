"""Time whole processes, and print Markdown tables."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

KFDA = str(Path(sys.executable).with_name("kfda"))
PEER = (sys.executable, str(Path(__file__).with_name("peers.py")))
OPENCV_PEER = (sys.executable, str(Path(__file__).with_name("opencv_peer.py")))
# A child starts with its parent's peak memory, so a small process in between measures it.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
open(sys.argv[1], "w").write(f"{time.perf_counter() - started} {usage.ru_maxrss}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Run(NamedTuple):
    """Wall time, the largest process's peak memory, and stdout."""

    seconds: float
    mib: float
    output: str


def run(*command, allowed=(0,)):
    """Run a command to its end."""
    with tempfile.NamedTemporaryFile("r") as figures:
        launch = [sys.executable, "-S", "-c", _LAUNCHER, figures.name, *map(str, command)]
        done = subprocess.run(launch, capture_output=True, text=True)
        if done.returncode not in allowed:
            sys.exit(f"{command} failed:\n{done.stderr}")
        seconds, peak = map(float, figures.read().split())
    return Run(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), done.stdout)


def medians(commands, rounds):
    """Run the commands in turn, so that a busy machine slows all alike; return median runs."""
    runs = [[run(*command) for command in commands] for _ in range(rounds)]
    return [sorted(column)[rounds // 2] for column in zip(*runs, strict=True)]


def timed(function, rounds=3):
    """Return a call's median seconds."""
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def commands(tool, faces, model):
    """Return a tool's training command, and its identifying command without the files."""
    if tool == "sface":
        return (*OPENCV_PEER, "train", faces, model), (*OPENCV_PEER, "identify", model)
    if not tool.startswith("kfda"):
        return (*PEER, tool, "train", faces, model), (*PEER, tool, "identify", model)
    config = tool.partition(" ")[2] or "auto"
    train = (KFDA, "train", faces, "--model", model, "--config", config, "--force")
    return train, (KFDA, "identify", "--model", model, "--format", "jsonl")


def link(source, target):
    """Put a file into a scratch data set."""
    target.parent.mkdir(parents=True, exist_ok=True)
    os.symlink(Path(source).resolve(), target)


def heading(title, *columns):
    """Start a table."""
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    """Print one line of a table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
