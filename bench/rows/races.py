"""profboard beside each alternative, on the same files. A time counts only once the two answers agree."""

import csv
import json
import math
import re
import shlex
import shutil
from collections import Counter
from collections.abc import Mapping
from typing import Any

from .. import process
from ..process import Failure, Timing
from ..report import Race, Result, memory_limit
from ..session import Session

# rocprof-compute prints two decimals.
PRINTED_ROUNDING = 0.006
COMPARED_METRICS = ["VALU FLOPs", "VALU Utilization", "IPC", "vL1D Cache Hit Rate", "L2 Cache Hit Rate", "L2 Cache BW"]


def agree(ours: Mapping[Any, float], theirs: Mapping[Any, float], slack: float = 0) -> None:
    if not theirs or ours.keys() != theirs.keys():
        raise Failure(f"only one of the two answers has {sorted(ours.keys() ^ theirs.keys())[:3]}")
    for key, value in theirs.items():
        if not math.isclose(ours[key], value, rel_tol=1e-9, abs_tol=slack):
            raise Failure(f"{key} is {ours[key]} in profboard, and {value} in the peer")


def kernel_figures(rows: list[tuple[str, float, float]]) -> dict[str, float]:
    """From each kernel's name, calls and nanoseconds."""
    calls = {f"the calls of {name}": calls for name, calls, _ in rows}
    return calls | {f"the time of {name}": time for name, _, time in rows}


def own_figures(kernels: list[dict[str, Any]]) -> dict[str, float]:
    return kernel_figures([(kernel["name"], kernel["calls"], kernel["total_ns"]) for kernel in kernels])


def rocpd(session: Session) -> list[Result]:
    imported, peer = session.imported("rocpd-1m"), None
    run, (database,) = imported.runs[0], session.inputs.files("rocpd-1m", "*.db")
    route = f"runs/{run['id']}/kernels"
    with session.serve(imported.data) as client:
        table = Timing(client.time("kernels", [route] * 50).median, 0, 0, "")
        kernels = client.api(route)["items"]
    if session.environment and shutil.which("sqlite3"):
        query: process.Command = ["sqlite3", "-readonly", "-json", database, "select * from top_kernels"]
        peer = process.repeat(session.peer_repeats, lambda: process.run(query))
        rows = [(row["name"], row["total_calls"], row["total_duration"] * 1000) for row in json.loads(peer.output)]
        agree(own_figures(kernels), kernel_figures(rows))
    work = f"Import {run['dispatches']:,} rocpd dispatches"
    return [
        Race(work, imported.timing, "`top_kernels` in sqlite3", peer, 2),
        Race("Kernel table of that run, over HTTP", table, "the same query", peer, 300),
        memory_limit(work, imported.timing, 300),
    ]


def rocprof_compute(session: Session, name: str) -> Timing | None:
    if not (session.environment and session.rocprof_compute):
        return None
    # It writes to the folder that it reads.
    folder = session.new_folder()
    for file in session.inputs.files(name, "*.csv"):
        shutil.copyfile(file, folder / file.name)
    command: process.Command = [*shlex.split(session.rocprof_compute), "analyze", "--path", folder]
    peer = process.repeat(session.peer_repeats, lambda: process.run(command))

    # A stored run gives as JSON the figures that `analyze` prints.
    imported = session.imported(name)
    run = imported.runs[0]["id"]
    with (folder / "pmc_kernel_top.csv").open() as file_of_kernels:
        rows = [
            (row["Kernel_Name"].removesuffix(" [clone .kd]"), float(row["Count"]), float(row["Sum(ns)"]))
            for row in csv.DictReader(file_of_kernels)
        ]
    agree(own_figures(session.ask(imported.data, "kernels", run)), kernel_figures(rows))
    printed = dict(re.findall(r"│ 2\.1\.\d+ +│ ([^│]+?) +│ +([\d.]+) ", peer.output))
    means = {row["name"]: row["mean"] for row in session.ask(imported.data, "metrics", run) if row["id"][:4] == "2.1."}
    agree(
        {metric: means[metric] for metric in COMPARED_METRICS},
        {metric: float(printed[metric]) for metric in COMPARED_METRICS if metric in printed},
        PRINTED_ROUNDING,
    )
    return peer


def race_analyze(session: Session, name: str, times_faster: int) -> Race:
    folder, data = session.inputs.folder(name), session.new_folder()
    ours = process.repeat(session.repeats, lambda: session.profboard(data, "analyze", "--path", folder))
    work = f"Full `analyze` of {session.imported(name).runs[0]['dispatches']:,} dispatches with all counters"
    return Race(work, ours, "rocprof-compute", rocprof_compute(session, name), times_faster)


def analyze(session: Session) -> list[Result]:
    race = race_analyze(session, "compute-10k", 100)
    return [race, memory_limit(race.work, race.ours, 300)]


def analyze_small(session: Session) -> list[Result]:
    return [race_analyze(session, "compute-small", 200)]


def cali(session: Session) -> list[Result]:
    imported, (file,) = session.imported("cali"), session.inputs.files("cali", "*.cali")
    if peer := session.python_peer("with_caliper_reader.py", [file]):
        sums: Counter[str] = Counter()
        for region in session.ask(imported.data, "regions", imported.runs[0]["id"]):
            sums.update(
                {name: value for name, value in region["values"].items() if name.startswith(("sum#", "scale#"))}
            )
        agree(sums, json.loads(peer.output))
    return [Race(f"Import a {file.stat().st_size / 1e6:.0f} MB `.cali`", imported.timing, "caliper-reader", peer, 40)]


def nightly(session: Session) -> list[Result]:
    imported, files = session.imported("nightly"), session.inputs.files("nightly", "*.cali")
    if peer := session.python_peer("with_thicket.py", files):
        trees = (session.ask(imported.data, "regions", run["id"]) for run in imported.runs)
        column = "avg#inclusive#sum#time.duration"
        sums = sorted(sum(region["values"].get(column, 0) for region in tree if region["path"]) for tree in trees)
        # Thicket prints notes of its own first.
        agree(dict(enumerate(sums)), dict(enumerate(json.loads(peer.output.splitlines()[-1]))))
    return [Race(f"Import {len(files)} spot profiles", imported.timing, "Thicket", peer, 40)]


def pytorch(session: Session) -> list[Result]:
    imported, (file,) = session.imported("pytorch-500mb"), session.inputs.files("pytorch-500mb", "*.json")
    if peer := session.python_peer("with_json_load.py", [file]):
        agree({key: imported.runs[0][key] for key in ("dispatches", "kernel_time_ns")}, json.loads(peer.output))
    work = f"Import a {file.stat().st_size / 1e6:.0f} MB PyTorch trace"
    return [Race(work, imported.timing, "Python's `json.load`", peer, 3, times_smaller=10)]
