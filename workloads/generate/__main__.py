"""Rewrites workloads/samples and workloads/expected.json."""

import json
import shutil
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone
from pathlib import Path
from random import Random

from . import caliper, cluster, hipprof, nsight, pytorch, rocpd, rocprof_compute, tritonbench
from .application import ADD, ATTEND, EXPAND, GATE, NORM, SAMPLE, step
from .gpus import BW1000, H100, MI100, MI250X, MI300X, Gpu
from .simulate import Execution, job

ROOT = Path(__file__).resolve().parent.parent
FIRST_DAY = datetime(2026, 3, 2, 9, 30, tzinfo=timezone.utc)
BASELINE = {"version": "baseline", "commit": "3f9c2ab"}
CANDIDATE = {"version": "candidate", "commit": "b71e04d"}
LOGGING = {"version": "logging", "commit": "5d20c8e"}
STEPS = 12
NIGHTS, FIRST_SLOW_NIGHT = 16, 10
ROCPD_COUNTERS = [
    "GRBM_GUI_ACTIVE",
    "SQ_WAVES",
    "SQ_INSTS_VALU",
    "SQ_INSTS_MFMA",
    "SQ_INSTS_LDS",
    "SQ_LDS_BANK_CONFLICT",
    "TCC_HIT_sum",
    "TCC_MISS_sum",
    "TCC_EA0_RDREQ_sum",
    "TCC_EA0_WRREQ_sum",
]


class Catalogue:
    """Makes the samples' folders, and keeps what is true of each."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.manifest = ["# Written by `python3 -m workloads.generate`."]
        self.expected: dict[str, object] = {}
        shutil.rmtree(root / "samples", ignore_errors=True)

    def add(
        self,
        folder: str,
        executions: Sequence[Execution],
        tags: dict[str, str],
        *,
        name: str | None = None,
        gpu: Gpu | None = None,
        date: datetime | None = None,
        runs: int = 1,
        measure: tuple[str, str] | None = None,
    ) -> Path:
        """`gpu` and `date` are for formats that record none."""
        fields = {
            "folder": folder,
            "name": name,
            "arch": gpu.arch if gpu else None,
            "device": gpu.product if gpu else None,
            "date": date.strftime("%Y-%m-%dT%H:%M:%SZ") if date else None,
        }
        pairs = ", ".join(f'{key} = "{value}"' for key, value in {"project": "tinyformer", **tags}.items())
        self.manifest += ["", "[[sample]]", *(f'{key} = "{value}"' for key, value in fields.items() if value)]
        self.manifest.append(f"tags = {{ {pairs} }}")
        if measure:
            self.manifest.append(f'measures = {{ {measure[0]} = "{measure[1]}" }}')

        kernels: dict[str, dict[str, int]] = {}
        for dispatch in (dispatch for execution in executions for dispatch in execution.dispatches):
            totals = kernels.setdefault(dispatch.launch.kernel.name, {"calls": 0, "total_ns": 0})
            totals["calls"] += 1
            totals["total_ns"] += dispatch.duration
        self.expected[folder] = {"runs": runs, "kernels": kernels}

        path = self.root / "samples" / folder
        path.mkdir(parents=True)
        return path

    def save(self) -> None:
        (self.root / "samples" / "manifest.toml").write_text("\n".join(self.manifest) + "\n")
        (self.root / "expected.json").write_text(json.dumps(self.expected, indent=2) + "\n")


def day(number: int, minutes: int = 0) -> datetime:
    return FIRST_DAY + timedelta(days=number, minutes=minutes)


def add_rocpd(catalogue: Catalogue) -> None:
    def add(
        folder: str,
        name: str,
        ranks: list[Execution],
        tags: dict[str, str],
        date: datetime,
        counters: Sequence[str] = (),
    ) -> None:
        rocpd.write(catalogue.add(folder, ranks, tags, name=f"tinyformer {name}", date=date), ranks, counters)

    for tags, number in ((BASELINE, 16), (CANDIDATE, 17), (LOGGING, 18)):
        for repeat in (1, 2, 3):
            folder = f"rocpd-mi300x-{tags['version']}-{repeat}"
            execution = Execution(folder, MI300X, step(candidate=tags is CANDIDATE), STEPS, logged=tags is LOGGING)
            add(
                folder,
                f"MI300X {tags['version']} {repeat}",
                [execution],
                {**tags, "repeat": str(repeat)},
                day(number, 5 * repeat),
            )
    for model, gpu in (("MI250X", MI250X), ("MI100", MI100)):
        add(f"rocpd-{model.lower()}", model, [Execution(model, gpu, step(), STEPS)], BASELINE, day(15))
    counted = [Execution("counters", MI300X, step(), 4)]
    add("rocpd-mi300x-counters", "MI300X counters", counted, {"study": "counters"}, day(14), ROCPD_COUNTERS)
    ranks = job(MI300X, step(parallel=True), 8, ranks=2)
    add("rocpd-mi300x-two-ranks", "MI300X two ranks", ranks, {"study": "scaling"}, day(13))


def add_hipprof(catalogue: Catalogue) -> None:
    traced = Execution("hipprof", BW1000, step(), STEPS, start=int(day(12).timestamp()) * 10**9)
    hipprof.write_trace(
        catalogue.add("hipprof-bw1000", [traced], BASELINE, name="tinyformer BW1000", gpu=BW1000), traced
    )
    counted = Execution("hipprof counters", BW1000, step(), 3)
    folder = catalogue.add(
        "hipprof-bw1000-counters",
        [counted],
        {"study": "counters"},
        name="tinyformer BW1000 counters",
        gpu=BW1000,
        date=day(12, 20),
    )
    hipprof.write_counters(folder, counted)


def add_caliper(catalogue: Catalogue) -> None:
    traced = Execution("caliper", MI300X, step(), STEPS)
    folder = catalogue.add(
        "caliper-mi300x-activity", [traced], {"study": "regions"}, name="tinyformer MI300X regions", gpu=MI300X
    )
    caliper.write_activity(folder, traced, int(day(11).timestamp()))

    folder = catalogue.add(
        "caliper-nightly", [], {"study": "nightly"}, name="tinyformer nightly", gpu=MI300X, runs=NIGHTS
    )
    commits = Random("commits")
    for night in range(NIGHTS):
        # Only the regression lands, so that one region changes.
        phases = [
            changed if changed[0] == "attention" and night >= FIRST_SLOW_NIGHT else original
            for original, changed in zip(step(), step(candidate=True), strict=True)
        ]
        date = day(night).replace(hour=2)
        metadata: dict[str, str | int] = {
            "launchdate": int(date.timestamp()),
            "commit": f"{commits.getrandbits(28):07x}",
        }
        caliper.write_spot(
            folder / f"{date:%Y-%m-%d}.cali", Execution(f"night {night}", MI300X, phases, 100, fenced=True), metadata
        )


def add_cluster(catalogue: Catalogue) -> None:
    runs = len(cluster.RANK_COUNTS) * len(cluster.HALO_SECONDS)
    folder = catalogue.add("caliper-scaling", [], {"project": "heatflow", "study": "strong-scaling"}, runs=runs)
    cluster.write_scaling(folder, int(day(1).timestamp()))
    tags = {"project": "heatflow", "study": "balance"}
    folder = catalogue.add(
        "caliper-eight-ranks", [], tags, name="heatflow eight ranks", measure=("updates", "2.4e9cells/s")
    )
    cluster.write_ranks(folder, int(day(2).timestamp()))


def add_rocprof_compute(catalogue: Catalogue) -> None:
    # Limited by the matrix units, by LDS conflicts, by memory, and by a grid too small for the GPU.
    chosen = {launch.kernel: launch for _, launches in reversed(step()) for launch in reversed(launches)}
    phases = [("profiled", [chosen[kernel] for kernel in (EXPAND, ATTEND, ADD, SAMPLE)])]
    for model, gpu in (("MI200", MI250X), ("MI300X", MI300X)):
        execution = Execution(f"compute {model}", gpu, phases, 5)
        del execution.dispatches[:4]  # as a dispatch filter leaves out the warm-up
        folder = catalogue.add(
            f"rocprof-compute-{model.lower()}", [execution], {"study": "roofline"}, name=f"tinyformer {model} roofline"
        )
        rocprof_compute.write(folder, execution, day(10))


def add_pytorch(catalogue: Catalogue) -> None:
    for model, gpu in (("H100", H100), ("MI300X", MI300X)):
        execution = Execution(f"pytorch {model}", gpu, pytorch.phases(gpu), 4)
        folder = catalogue.add(
            f"pytorch-{model.lower()}", [execution], {"study": "vendors"}, name=f"tinyformer {model} PyTorch"
        )
        pytorch.write(folder, execution, day(9))


def add_tritonbench(catalogue: Catalogue) -> None:
    tags = {"project": "tinyformer-operators"}
    folder = catalogue.add("tritonbench-mi300x-nightly", [], tags, name="operators MI300X", runs=10)
    for night in range(10):
        date = day(night).replace(hour=3)
        tritonbench.write_nightly(folder / f"{date:%Y-%m-%d}.json", MI300X, date, has_regressed=night >= 6)
    folder = catalogue.add("tritonbench-h100", [], tags, name="operators H100", gpu=H100, date=day(8))
    tritonbench.write_log(folder / "output.log", H100)
    folder = catalogue.add("tritonbench-mi250x", [], tags, name="operators MI250X")
    tritonbench.write_nightly(folder / "result.json", MI250X, day(10))
    (folder / "skip_tests.yaml").write_text("gemm:\n  - persistent_matmul\n")


def add_nsight(catalogue: Catalogue) -> None:
    chosen = {launch.kernel: launch for _, launches in reversed(step()) for launch in reversed(launches)}
    execution = Execution("ncu", H100, [("profiled", [chosen[kernel] for kernel in (NORM, GATE, ADD, SAMPLE)])], 4)
    del execution.dispatches[:4]  # as --launch-skip leaves out the warm-up
    folder = catalogue.add("ncu-h100", [execution], {"study": "roofline"}, name="tinyformer H100 roofline", date=day(9))
    nsight.write_raw(folder, execution)


def main() -> None:
    catalogue = Catalogue(ROOT)
    for add in (
        add_rocpd,
        add_hipprof,
        add_caliper,
        add_cluster,
        add_rocprof_compute,
        add_pytorch,
        add_nsight,
        add_tritonbench,
    ):
        add(catalogue)
    catalogue.save()


if __name__ == "__main__":
    main()
