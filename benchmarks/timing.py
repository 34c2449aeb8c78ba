"""Timing calls and commands."""

import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float


def seconds(call: Callable[[], object], repeats: int = 1) -> float:
    """The median wall time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def run_python(*arguments: object) -> Cost:
    """A new Python process, from start to exit. A small go-between keeps this one's memory out of its peak."""
    run = subprocess.run([sys.executable, __file__, *map(str, arguments)], capture_output=True, text=True)
    if run.returncode:
        raise RuntimeError(f"{arguments} failed: {run.stderr}")
    return Cost(*map(float, run.stdout.split()))


def run_command(*arguments: object) -> Cost:
    return run_python("-m", "nutrispec", *arguments)


if __name__ == "__main__":
    wall = seconds(
        lambda: subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
    )
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        wall,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024),
    )
