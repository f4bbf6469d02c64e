"""Benchmarks of the application's operators, as TritonBench's nightly JSON and as its printed tables."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from math import prod
from pathlib import Path
from random import Random

from .gpus import H100, MI250X, Gpu

Shape = tuple[int, ...]
Metrics = dict[str, float | str | None]


@dataclass(frozen=True)
class Operator:
    name: str
    mode: str
    title: str
    shapes: list[Shape]
    rate: str
    work_per_element: int  # FLOPs or bytes
    # Each one's share of the GPU's peak, and its launch cost in microseconds. The first is the baseline.
    implementations: dict[str, tuple[float, float]]


SQUARES: list[Shape] = [(size, size, size) for size in (512, 1024, 2048, 4096, 8192)]
ROWS: list[Shape] = [(8192, size) for size in (256, 1024, 4096, 16384)]
MATMULS = {"aten_matmul": (0.55, 6.0), "triton_matmul": (0.48, 3.5), "persistent_matmul": (0.62, 14.0)}
NORMS = {"torch_rms_norm": (0.24, 9.0), "triton_rms_norm": (0.74, 6.0), "compiled_rms_norm": (0.58, 3.0)}
OPERATORS = [
    Operator("gemm", "fwd", "(M, N, K)", SQUARES, "tflops", 2, MATMULS),
    Operator("rms_norm", "fwd", "(M, H)", ROWS, "gbps", 4, NORMS),
    Operator("rms_norm", "bwd", "(M, H)", ROWS, "gbps", 10, NORMS),
]


def measure(
    operator: Operator, shape: Shape, gpu: Gpu, noise: Random, regressed: bool
) -> Iterator[tuple[str, Metrics]]:
    work = prod(shape) * operator.work_per_element
    peak_per_ns = gpu.matrix_gflops if operator.rate == "tflops" else gpu.memory_gb_per_s
    for position, (name, (share, launch_us)) in enumerate(operator.implementations.items()):
        if gpu is MI250X and name == "persistent_matmul":
            continue
        ns = (work / peak_per_ns / share + launch_us * 1000) * noise.gauss(1, 0.005)
        ns *= 1.4 if regressed and (name, operator.mode) == ("triton_rms_norm", "fwd") else 1
        rate = work / ns / (1000 if operator.rate == "tflops" else 1)
        metrics: Metrics = {"latency": round(ns / 1e6, 6), operator.rate: round(rate, 2)}
        if position > 0:
            metrics["accuracy"] = float(
                (gpu, name, operator.mode, shape) != (H100, "compiled_rms_norm", "bwd", ROWS[0])
            )
        if (gpu, name, shape) == (MI250X, "triton_matmul", SQUARES[-1]):
            metrics = {**dict.fromkeys(metrics), "latency": "Triton OOR: out of resource: shared memory"}
        yield name, metrics


def write_nightly(path: Path, gpu: Gpu, date: datetime, has_regressed: bool = False) -> None:
    noise = Random(f"{gpu.arch} {date}")
    keys: Metrics = {}
    for operator in OPERATORS:
        prefix = f"tritonbench_{operator.name}_{operator.mode}"
        has_crashed = gpu is MI250X and operator.mode == "bwd"
        keys[f"{prefix}-pass"] = int(not has_crashed)
        for shape in [] if has_crashed else operator.shapes:
            for name, metrics in measure(operator, shape, gpu, noise, has_regressed):
                for metric, value in metrics.items():
                    keys[f"{prefix}[x_{shape}-{name}]_{metric}"] = str(value) if metric == "latency" else value
    env = {"benchmark_date": f"{date:%Y%m%d%H%M%S}", "device": gpu.product}
    path.write_text(json.dumps({"name": "nightly", "env": env, "metrics": keys}, indent=0) + "\n")


def write_log(path: Path, gpu: Gpu) -> None:
    noise, lines = Random(gpu.arch), []
    for operator in OPERATORS:
        columns: dict[str, list[float]] = {}
        for shape in operator.shapes:
            for name, metrics in measure(operator, shape, gpu, noise, False):
                for metric, value in metrics.items():
                    assert isinstance(value, float)
                    columns.setdefault(f"{name}-{metric}", []).append(value)
        table = [[operator.title, *map(str, operator.shapes), "average"]]
        for title, values in columns.items():
            is_latency = title.endswith("-latency")
            cells = [f"{value:.6f} (±{noise.uniform(1, 9):.2f}%)" if is_latency else f"{value:g}" for value in values]
            table.append([title, *cells, f"{sum(values) / len(values):g}"])
        widths = [max(map(len, column)) + 2 for column in table]
        rows = ["  ".join(map(str.rjust, row, widths)) for row in zip(*table, strict=True)]
        lines.append(f"[tritonbench] Running benchmark: python run.py --op {operator.name} --mode {operator.mode}")
        lines += [rows[0], "  ".join("-" * width for width in widths), *rows[1:]]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
