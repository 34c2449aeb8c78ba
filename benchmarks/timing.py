"""Timing calls and commands, by the wall clock.

On a machine that has other work, set BENCHMARK_CLOCK=processor for processor time. Set NUTRISPEC_JOBS=1 and
OMP_NUM_THREADS=1 with it, since the time of worker processes is not counted.
"""

import compileall
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec

PROCESSOR_TIME = os.environ.get("BENCHMARK_CLOCK") == "processor"
_clock = time.process_time if PROCESSOR_TIME else time.perf_counter


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float


def seconds(call: Callable[[], object], repeats: int = 1) -> float:
    """The median time."""
    times = []
    for _ in range(repeats):
        start = _clock()
        call()
        times.append(_clock() - start)
    return statistics.median(times)


def run_python(*arguments: object) -> Cost:
    """A new Python process, from start to exit. A small go-between keeps this one's memory out of its peak."""
    run = subprocess.run([sys.executable, __file__, *map(str, arguments)], capture_output=True, text=True)
    if run.returncode:
        raise RuntimeError(f"{arguments} failed: {run.stderr}")
    return Cost(*map(float, run.stdout.split()))


@cache
def _compile() -> None:
    """As `pip install` does. A checkout may have no bytecode, and would then be compiled at every start."""
    compileall.compile_dir(find_spec("nutrispec").submodule_search_locations[0], quiet=1)


def run_command(*arguments: object) -> Cost:
    _compile()
    return run_python("-m", "nutrispec", *arguments)


if __name__ == "__main__":
    wall = seconds(
        lambda: subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
    )
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    processor = usage.ru_utime + usage.ru_stime
    peak = usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)
    print(processor if PROCESSOR_TIME else wall, processor, peak)
