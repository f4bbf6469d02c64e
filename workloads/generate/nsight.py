"""Writes an execution as the raw page of Nsight Compute."""

from pathlib import Path

from .files import write_csv
from .simulate import Dispatch, Execution

ELAPSED = "avg.pct_of_peak_sustained_elapsed"


def metrics(execution: Execution, dispatch: Dispatch) -> dict[str, tuple[str, object]]:
    """Each with its unit."""
    gpu, launch, ns = execution.gpu, dispatch.launch, dispatch.duration
    moved = launch.read_bytes + launch.written_bytes
    memory = 100 * moved / ns / gpu.memory_gb_per_s
    vector, tensor = (
        100 * launch.vector_flops / ns / gpu.vector_gflops,
        100 * launch.matrix_flops / ns / gpu.matrix_gflops,
    )
    shares = {
        f"gpu__compute_memory_throughput.{ELAPSED}": memory,
        f"gpu__dram_throughput.{ELAPSED}": memory,
        f"lts__throughput.{ELAPSED}": 0.6 * memory,
        f"sm__throughput.{ELAPSED}": max(tensor, 3 * vector),
        f"sm__pipe_fma_cycles_active.{ELAPSED}": vector,
        f"sm__pipe_tensor_cycles_active.{ELAPSED}": tensor,
        "sm__warps_active.avg.pct_of_peak_sustained_active": min(90, 3000 / launch.kernel.vgprs),
    }
    operations = [size + operation for size in "hfd" for operation in ("add", "mul", "fma")]
    counts = {name: launch.vector_flops // 2 if name == "ffma" else 0 for name in operations}
    return {
        "device__attribute_display_name": ("", gpu.product),
        "device__attribute_multiprocessor_count": ("", gpu.compute_units),
        "dram__bytes.sum": ("byte", moved),
        "gpu__time_duration.sum": ("ns", ns),
        "launch__registers_per_thread": ("register/thread", launch.kernel.vgprs),
        **{name: ("%", f"{share:.2f}") for name, share in shares.items()},
        **{f"smsp__sass_thread_inst_executed_op_{name}_pred_on.sum": ("inst", count) for name, count in counts.items()},
    }


def write_raw(folder: Path, execution: Execution) -> None:
    rows: list[dict[str, object]] = []
    for number, dispatch in enumerate(execution.dispatches):
        identity = {
            "ID": number,
            "Process ID": execution.pid,
            "Process Name": "tinyformer",
            "Kernel Name": dispatch.launch.kernel.name,
            "Block Size": (dispatch.launch.workgroup_size, 1, 1),
            "Grid Size": dispatch.launch.workgroups,
            "Device": 0,
            "CC": "9.0",
        }
        measured = metrics(execution, dispatch).items()
        if not rows:
            rows.append({**dict.fromkeys(identity, ""), **{name: unit for name, (unit, _) in measured}})
        rows.append({**identity, **{name: value for name, (_, value) in measured}})
    write_csv(folder / "tinyformer.csv", rows, quote_all=True)
