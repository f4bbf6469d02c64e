"""hipprof's database and totals in the layout of DTK 26.04, and its counter CSV."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from .counters import counters, spread
from .files import Row, write_csv, write_database
from .gpus import WAVE_SIZE
from .simulate import Copy, Dispatch, Execution, Span

API_NUMBERS = {"hipMalloc": 7, "hipLaunchKernel": 67, "hipFree": 127, "hipMemcpy": 157, "hipDeviceSynchronize": 165}
KERNEL_NAME = 6
DEVICE_TO_HOST, HOST_TO_DEVICE = 4595, 4596
PUSHED_RANGE = 2
SINGLE_COUNTERS = [
    "GRBM_COUNT",
    "GRBM_GUI_ACTIVE",
    "SQ_ACTIVE_INST_VALU",
    "SQ_INSTS_LDS",
    "SQ_INSTS_VALU",
    "SQ_INSTS_VMEM_RD",
    "SQ_INSTS_VMEM_WR",
    "SQ_LDS_BANK_CONFLICT",
]
INSTANCES = {"TA_FLAT_READ_WAVEFRONTS": 16, "TA_TA_BUSY": 16, "TCC_HIT": 32, "TCC_MISS": 32}


def write_totals(path: Path, events: Iterable[tuple[str, int]], decimals: int) -> None:
    durations: defaultdict[str, list[int]] = defaultdict(list)
    for name, duration in events:
        durations[name].append(duration)
    everything = [duration for group in durations.values() for duration in group]
    groups = [*sorted(durations.items(), key=lambda group: -sum(group[1])), ("Total", everything)]
    rows = [
        {
            "Name": name,
            "Calls": len(group),
            "TotalDurationNs": sum(group),
            "AverageNs": sum(group) // len(group),
            "Percentage": round(100 * sum(group) / sum(everything), decimals),
        }
        for name, group in groups
    ]
    write_csv(path, rows, quote_all=True)


def write_trace(folder: Path, execution: Execution) -> None:
    """The execution's clock must count from 1970."""
    pid, address = execution.pid, execution.gpu.host
    key = f"{address.replace('.', '_')}_{pid}_{execution.start // 10**9}"
    names = list(dict.fromkeys(dispatch.launch.kernel.name for dispatch in execution.dispatches))

    def on_device(event: Dispatch | Copy, queue: int, **what: object) -> Row:
        return {
            "BeginNs": event.start,
            "EndNs": event.end,
            "dev_id": 0,
            "queue_id": str(queue),
            **what,
            "pid": pid,
            "tid": 0,
            "_Index": event.call.correlation,
            "DurationNs": event.end - event.start,
        }

    def on_host(span: Span) -> Row:
        return {"BeginNs": span.start, "EndNs": span.end, "pid": pid, "tid": pid, "_Index": span.correlation}

    config = {
        "KEY": key,
        "PID": pid,
        "RANK_ID": -1,
        "START_TIME": "86400000000000",
        "TIME_OF_DAY": str(execution.start),
        "MPI_TIME": "",
        "CPU_ID": "00:00:5e:00:53:01",
        "IP": address,
        "DB_ID": 0,
    }
    tables: dict[str, list[Row]] = {
        "CONFIG": [config],
        "STR_TABLE": [
            {"PID": pid, "CONFIG_KEY": key, "TYPE": KERNEL_NAME, "STR_ID": number, "STR_NAME": name}
            for number, name in enumerate(names, 1)
        ],
        f"HIP_{key}": [
            {
                **on_host(call),
                "Name": API_NUMBERS[call.name],
                "args": "",
                "State": 0,
                "DurationNs": call.end - call.start,
            }
            for call in execution.calls
        ],
        f"HIPOPS_{key}": [
            {
                **on_device(d, d.launch.queue, Name=str(names.index(d.launch.kernel.name) + 1)),
                "PARS": "",
                "accum_id": -1,
            }
            for d in execution.dispatches
        ],
        f"HIPCOPY_{key}": [
            {**on_device(copy, 1, Kind=HOST_TO_DEVICE if copy.to_device else DEVICE_TO_HOST), "Bytes": copy.size}
            for copy in execution.copies
        ],
        f"HIPTX_{key}": [
            {"type": 6, "cid": PUSHED_RANGE, **on_host(span), "rid": len(span.path), "message": span.name}
            for span in execution.ranges
        ],
    }
    write_database(folder / "tinyformer.db", tables)
    write_totals(
        folder / "tinyformer.hipkernel.csv", ((d.launch.kernel.name, d.duration) for d in execution.dispatches), 3
    )
    write_totals(
        folder / "tinyformer.hiptrace.csv", ((call.name, call.end - call.start) for call in execution.calls), 13
    )


def write_counters(folder: Path, execution: Execution) -> None:
    rows = []
    for number, dispatch in enumerate(execution.dispatches):
        launch, kernel, values = dispatch.launch, dispatch.launch.kernel, counters(dispatch, execution.gpu)
        instances = {
            f"{name}[{instance}]": value
            for name, count in INSTANCES.items()
            for instance, value in enumerate(spread(values[f"{name}_sum"], count))
        }
        rows.append(
            {
                "Index": number,
                "KernelName": kernel.symbol,
                "gpu-id": 0,
                "queue-id": launch.queue,
                "queue-index": 2 * number,
                "pid": execution.pid,
                "tid": execution.pid,
                "grd": launch.work_items,
                "wgr": launch.workgroup_size,
                "lds": kernel.lds_bytes,
                "scr": kernel.scratch_bytes,
                "arch_vgpr": kernel.vgprs + kernel.accum_vgprs,
                "accum_vgpr": 0,
                "sgpr": kernel.sgprs,
                "wave_size": WAVE_SIZE,
                "sig": "0x0",
                **{name: values[name] for name in SINGLE_COUNTERS},
                **instances,
                "DispatchNs": dispatch.call.start,
                "BeginNs": dispatch.start,
                "EndNs": dispatch.end,
                "CompleteNs": dispatch.end + 12_000,
            }
        )
    write_csv(folder / f"pmc_results_{execution.pid - 4}.csv", rows)
