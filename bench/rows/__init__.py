"""The rows by name, in the order that they run."""

from collections.abc import Callable, Sequence

from ..report import Result
from ..session import Session
from . import frontend, large_runs, large_store, races, wide_runs

ROWS: dict[str, Callable[[Session], Sequence[Result]]] = {
    "rocpd": races.rocpd,
    "hipprof": races.hipprof,
    "csv": races.kernel_trace,
    "analyze": races.analyze,
    "analyze-small": races.analyze_small,
    "cali": races.cali,
    "nightly": races.nightly,
    "pytorch": races.pytorch,
    "earlier": races.earlier,
    "pytorch-1gb": large_runs.pytorch,
    "10m": large_runs.dispatches,
    "100m": large_runs.hundred_million,
    "counters": large_runs.counters,
    "pages": large_runs.pages,
    "steps": large_runs.steps,
    **wide_runs.ROWS_BY_NAME,
    "store": large_store.history,
    "front-page": large_store.front_page,
    "readers": large_store.readers,
    "frontend": frontend.frontend,
}
