"""A rocprof-compute workload folder in the wide layout of versions 2.x to 3.1."""

from datetime import datetime
from pathlib import Path

from .application import COMMAND
from .counters import WAVES_PER_CU, counters, habits, resident_waves, spread
from .files import Row, write_csv
from .gpus import MI250X, MI300X, WAVE_SIZE, Gpu
from .simulate import Dispatch, Execution

MODELS = {
    MI250X: {"gpu_model": "MI200", "gpu_l1": 16, "gpu_l2": 8192, "se_per_gpu": 8, "sqc_per_gpu": 56, "max_mclk": 1600},
    MI300X: {
        "gpu_model": "MI300X_A1",
        "gpu_l1": 32,
        "gpu_l2": 4096,
        "se_per_gpu": 32,
        "sqc_per_gpu": 160,
        "max_mclk": 1300,
    },
}
CHANNEL_COUNTERS = ["TCC_HIT", "TCC_MISS", "TCC_REQ", "TCC_READ", "TCC_WRITE", "TCC_ATOMIC"]


def l2_channels(gpu: Gpu) -> int:
    return 32 if gpu.dies == 1 else 16 * gpu.dies


def system(gpu: Gpu, date: datetime) -> Row:
    partitions = ("SPX", "NPS1") if gpu.dies > 1 else ("NA", "NA")
    return {
        "workload_name": "tinyformer",
        "command": COMMAND,
        "ip_blocks": "SQ|LDS|SQC|TA|TD|TCP|TCC|SPI|CPC|CPF|roofline",
        "timestamp": date.strftime("%a %d %b %Y %I:%M:%S %p  (UTC)"),
        "version": 3,
        "hostname": gpu.host,
        "cpu_model": "AMD EPYC",
        "linux_distro": "Linux",
        "rocm_version": "6.3.1",
        "compute_partition": partitions[0],
        "memory_partition": partitions[1],
        "gpu_arch": gpu.arch,
        **MODELS[gpu],
        "cu_per_gpu": gpu.compute_units,
        "simd_per_cu": 4,
        "wave_size": WAVE_SIZE,
        "workgroup_max_size": 1024,
        "max_waves_per_cu": WAVES_PER_CU,
        "max_sclk": gpu.clock_mhz,
        "cur_sclk": gpu.clock_mhz,
        "cur_mclk": MODELS[gpu]["max_mclk"],
        "total_l2_chan": l2_channels(gpu),
        "lds_banks_per_cu": 32,
        "pipes_per_gpu": 4,
        "hbm_bw": gpu.memory_gb_per_s,
        "num_xcd": gpu.dies,
    }


def ceilings(gpu: Gpu) -> Row:
    """What benchmarks would reach: most of each peak."""
    reached = {
        "HBMBw": 0.84 * gpu.memory_gb_per_s,
        "L2Bw": 0.8 * gpu.cache_line * l2_channels(gpu) * gpu.clock_mhz / 1000,
        "L1Bw": 0.8 * gpu.cache_line * gpu.cu_cycles_per_ns,
        "LDSBw": 0.8 * 128 * gpu.cu_cycles_per_ns,
        "FP32Flops": 0.92 * gpu.vector_gflops,
        "FP64Flops": 0.9 * gpu.vector_gflops,
        "MFMABF16Flops": 0.9 * gpu.matrix_gflops,
        "MFMAF16Flops": 0.9 * gpu.matrix_gflops,
        "MFMAF32Flops": 0.9 * 2 * gpu.vector_gflops,
        "MFMAF64Flops": 0.9 * 2 * gpu.vector_gflops,
        "MFMAI8Ops": 0.9 * gpu.matrix_gflops * gpu.matrix_flops_per_cu_cycle / 1024,
    }
    row: dict[str, object] = {"device": 0}
    for name, value in reached.items():
        high = "hbmBwHigh" if name == "HBMBw" else f"{name}High"  # the tool's own spelling
        row |= {name: round(value, 2), f"{name}Low": round(0.998 * value, 2), high: round(1.002 * value, 2)}
    return row


def described(number: int, dispatch: Dispatch, values: Row) -> Row:
    launch, kernel = dispatch.launch, dispatch.launch.kernel
    return {
        "Dispatch_ID": number,
        "Kernel_Name": kernel.name + (".kd" if kernel.name == kernel.symbol else " [clone .kd]"),
        "GPU_ID": 2,
        "Grid_Size": launch.work_items,
        "Workgroup_Size": launch.workgroup_size,
        "LDS_Per_Workgroup": kernel.lds_bytes,
        "Scratch_Per_Workitem": kernel.scratch_bytes,
        "Arch_VGPR": kernel.vgprs,
        "Accum_VGPR": kernel.accum_vgprs,
        "SGPR": kernel.sgprs,
        "wave_size": WAVE_SIZE,
        "obj": "0x7f0000000000",
        **values,
        "Start_Timestamp": dispatch.start,
        "End_Timestamp": dispatch.end,
    }


def passes(dispatch: Dispatch, gpu: Gpu) -> dict[str, Row]:
    """The counters of a dispatch in each file."""
    values = counters(dispatch, gpu)
    channels = {
        f"{name}[{channel}]": value
        for name in CHANNEL_COUNTERS
        for channel, value in enumerate(spread(values[f"{name}_sum"], l2_channels(gpu)))
    }

    def accumulated(counter: str, level: float) -> Row:
        return {counter: values[counter], "SQ_ACCUM_PREV_HIRES": round(values[counter] * level)}

    return {
        "pmc_perf": values | channels,
        "timestamps": {},
        "SQ_LEVEL_WAVES": accumulated("GRBM_GUI_ACTIVE", resident_waves(dispatch.launch, gpu) / gpu.dies),
        "SQ_IFETCH_LEVEL": accumulated("SQ_IFETCH", 22),
        "SQ_INST_LEVEL_LDS": accumulated("SQ_INSTS_LDS", 60 * (1 + habits(dispatch.launch).conflicts_per_lds_access)),
        "SQ_INST_LEVEL_SMEM": accumulated("SQ_INSTS_SMEM", 140),
        "SQ_INST_LEVEL_VMEM": accumulated("SQ_INSTS_VMEM", 1.5 * habits(dispatch.launch).memory_latency),
    }


def write(folder: Path, execution: Execution, date: datetime) -> None:
    gpu = execution.gpu
    write_csv(folder / "sysinfo.csv", [system(gpu, date)])
    write_csv(folder / "roofline.csv", [ceilings(gpu)])
    files: dict[str, list[Row]] = {}
    for number, dispatch in enumerate(execution.dispatches):
        for name, values in passes(dispatch, gpu).items():
            # Joining the passes drops the columns that differ between them.
            process = {} if name == "pmc_perf" else {"queue-id": 0, "pid": execution.pid, "tid": execution.pid}
            files.setdefault(name, []).append(described(number, dispatch, {**process, **values}))
    for name, rows in files.items():
        write_csv(folder / f"{name}.csv", rows)
