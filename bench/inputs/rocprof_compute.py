"""A rocprof-compute folder of an MI200 with 20 kernels, and over 1,000 counters for each dispatch."""

import re
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path
from random import Random

from workloads.generate import rocprof_compute
from workloads.generate.application import step
from workloads.generate.files import Row, write_csv
from workloads.generate.gpus import MI250X
from workloads.generate.simulate import Dispatch, Execution

CATALOGUE = Path(__file__).resolve().parents[2] / "server/analysis/src/metrics/catalogue"
KERNELS = 20
COUNTERS = 1000
# A dispatch takes one of this many sets of values of its kernel: writing each value anew would take minutes.
VARIANTS = 50


def all_counters() -> list[str]:
    """Those that profboard's formulas use, and then further ones by channel until there are enough."""
    text = "".join(path.read_text() for path in sorted(CATALOGUE.glob("*.metrics")))
    found = re.findall(r"\b((?:SQC?|TA|TD|TCP|TCC|SPI|CPC|CPF|GRBM)_[A-Z0-9_]+)(\[[*\]])?", text)
    names: set[str] = set()
    for name, by_channel in found:
        if by_channel:
            names.update(f"{name}[{channel}]" for channel in range(rocprof_compute.l2_channels(MI250X)))
        elif "_ACCUM" not in name:
            names.add(f"{name}_sum" if name.startswith(("TA_", "TD_", "TCP_", "TCC_")) else name)
    spare = (f"TCC_SPARE{number // 32}[{number % 32}]" for number in range(COUNTERS - len(names)))
    return [*sorted(names), *spare]


def variants(dispatch: Dispatch, counters: list[str], random: Random) -> dict[str, list[Row]]:
    """For each file, sets of values. A counter that the simulation lacks counts a small share of the time."""
    files = rocprof_compute.passes(dispatch, MI250X)
    files["pmc_perf"] = {**dict.fromkeys(counters, dispatch.duration // 10), **files["pmc_perf"]}

    def vary(values: Row) -> Row:
        return {name: round(float(str(value)) * random.uniform(0.98, 1.02)) for name, value in values.items()}

    # Only the files of single passes have this column, and are known by it.
    files |= {name: {"queue-id": 0, **values} for name, values in files.items() if name != "pmc_perf"}
    return {name: [vary(values) for _ in range(VARIANTS)] for name, values in files.items()}


def cells(row: Row) -> str:
    return "".join(f',"{value}"' if isinstance(value, str) else f",{value}" for value in row.values())


def write(folder: Path, dispatches: int) -> None:
    system = rocprof_compute.system(MI250X, datetime(2026, 3, 2, tzinfo=timezone.utc))
    write_csv(folder / "sysinfo.csv", [{**system, "num_hbm_channels": 32}])
    write_csv(folder / "roofline.csv", [rocprof_compute.ceilings(MI250X)])
    random, counters, kernels = Random("counters"), all_counters(), []
    for number, dispatch in enumerate(Execution("counters", MI250X, step(), 2).dispatches[-KERNELS:]):
        launch = replace(dispatch.launch, kernel=replace(dispatch.launch.kernel, name=f"step{number}(float*, int)"))
        kernels.append((replace(dispatch, launch=launch), variants(dispatch, counters, random)))

    for name in kernels[0][1]:
        texts = [[cells(values) for values in files[name]] for _, files in kernels]
        timing, now = Random("times"), 10**15
        with (folder / f"{name}.csv").open("w") as file:
            print(*rocprof_compute.described(0, kernels[0][0], {}), *kernels[0][1][name][0], sep=",", file=file)
            for number in range(dispatches):
                typical, start = kernels[number % KERNELS][0], now + 5000
                now = start + round(typical.duration * timing.lognormvariate(0, 0.03))
                own = rocprof_compute.described(number, replace(typical, start=start, end=now), {})
                print(cells(own)[1:], timing.choice(texts[number % KERNELS]), sep="", file=file)
