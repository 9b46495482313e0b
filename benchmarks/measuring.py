"""Wall time and peak memory, of functions and of whole processes."""

import multiprocessing
import os
import resource
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

HONESTFIT = str(Path(sys.executable).with_name("honestfit"))
_ENOUGH_SECONDS = 2.0


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    answer: object = None
    added_megabytes: float = 0.0  # by the work, to the peak that setting it up had reached


def _fastest(once, most):
    """Return the best of several runs. A long job runs once, so its setup must warm it up."""
    timings = [once()]
    while len(timings) < most and sum(t.seconds for t in timings) < _ENOUGH_SECONDS:
        timings.append(once())
    return min(timings, key=lambda timing: timing.seconds)


def _peak_megabytes():
    """On Linux getrusage would inherit the parent's peak, so the kernel's own record is read."""
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1000
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def _in_this_process(setup, arguments):
    work = setup(*arguments)
    before = _peak_megabytes()

    def once():
        start = time.perf_counter()
        answer = work()
        seconds, peak = time.perf_counter() - start, _peak_megabytes()
        return Timing(seconds, peak, answer, peak - before)

    return _fastest(once, 5)


def time_function(setup, *arguments):
    """In a fresh process: `setup(*arguments)` builds the inputs and returns the work to time."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_in_this_process, setup, arguments).result()


# A small parent starts the command, so that the peak it reports is the command's own.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1000, file=sys.stderr)
sys.exit(status != 0)
"""


def time_command(*command, most=7):
    # An installed package has its bytecode.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}

    def once():
        launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
        done = subprocess.run(launch, capture_output=True, text=True, env=environment)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return Timing(*map(float, done.stderr.splitlines()[-1].split()), done.stdout)

    return _fastest(once, most)
