"""Times whole processes."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

Command = Sequence[str | Path]

# A slow peer is not started again after this many seconds.
PATIENCE = 60


class Failure(Exception):
    """A program failed, or gave another answer than its peer."""


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    output: str


def run(command: Command) -> Timing:
    with tempfile.NamedTemporaryFile("r") as figures:
        stopwatch: Command = [sys.executable, "-I", "-S", Path(__file__).with_name("stopwatch.py"), figures.name]
        done = subprocess.run([*stopwatch, *command], stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode != 0:
            last_words = (done.stderr.strip() or done.stdout.strip()).splitlines()[-3:]
            raise Failure(f"{Path(command[0]).name} exited with {done.returncode}: {' '.join(last_words)}")
        seconds, cpu_seconds, peak_bytes = figures.read().split()
    return Timing(float(seconds), float(cpu_seconds), int(peak_bytes), done.stdout)


def repeat(times: int, once: Callable[[], Timing]) -> Timing:
    """The median times, the highest peak and the last output."""
    runs: list[Timing] = []
    while len(runs) < times and sum(one.seconds for one in runs) < PATIENCE:
        runs.append(once())
    return Timing(
        median(one.seconds for one in runs),
        median(one.cpu_seconds for one in runs),
        max(one.peak_bytes for one in runs),
        runs[-1].output,
    )
