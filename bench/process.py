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


@dataclass(frozen=True)
class Work:
    times: int
    once: Callable[[], Timing]


def in_turn(*works: Work) -> list[Timing]:
    """Repeats the works alternately, so that a slow minute of the machine hits them alike."""
    all_runs: list[list[Timing]] = [[] for _ in works]
    for turn in range(max(work.times for work in works)):
        for work, runs in zip(works, all_runs, strict=True):
            if turn < work.times and sum(one.seconds for one in runs) < PATIENCE:
                runs.append(work.once())
    return [summed_up(runs) for runs in all_runs]


def race(ours: Work, peer: Work | None) -> tuple[Timing, Timing | None]:
    timings = in_turn(ours, peer) if peer else in_turn(ours)
    return timings[0], timings[1] if peer else None


def summed_up(runs: list[Timing]) -> Timing:
    """The median times, the highest peak and the last output."""
    return Timing(
        median(one.seconds for one in runs),
        median(one.cpu_seconds for one in runs),
        max(one.peak_bytes for one in runs),
        runs[-1].output,
    )
