"""Hardware counters that agree with a dispatch's work, its duration and each other."""

from dataclasses import dataclass

from .application import ATTEND, SAMPLE, Launch
from .gpus import WAVE_SIZE, Gpu
from .simulate import Dispatch

WAVES_PER_CU = 32
FLOPS_PER_MATRIX_INSTRUCTION = 2 * 32 * 32 * 8
BYTES_PER_MEMORY_INSTRUCTION = 1024
LDS_BYTES_PER_CYCLE = 128


@dataclass(frozen=True)
class Habits:
    """How a kernel uses the memory system."""

    l2_reads_per_miss: float = 1.05
    l1_reads_per_miss: float = 1.1
    flops_per_lds_byte: float = float("inf")
    conflicts_per_lds_access: float = 0
    active_lanes: int = WAVE_SIZE
    memory_latency: int = 620


def habits(launch: Launch) -> Habits:
    if launch.kernel.name == ATTEND.name:
        return Habits(4, 1.6, flops_per_lds_byte=12, conflicts_per_lds_access=2.4, memory_latency=380)
    if launch.matrix_flops:
        return Habits(7, 2, flops_per_lds_byte=48, conflicts_per_lds_access=0.02, memory_latency=340)
    if launch.kernel == SAMPLE:
        return Habits(1.3, 2.5, flops_per_lds_byte=1, conflicts_per_lds_access=0.3, active_lanes=21, memory_latency=310)
    return Habits()


def resident_waves(launch: Launch, gpu: Gpu) -> float:
    """The mean number on the GPU, as registers, LDS and the size of the grid allow."""
    kernel = launch.kernel
    by_registers = 4 * (512 // (kernel.vgprs + kernel.accum_vgprs))
    by_lds = 65536 // max(kernel.lds_bytes, 1) * launch.workgroup_size // WAVE_SIZE
    return 0.9 * min(min(WAVES_PER_CU, by_registers, by_lds) * gpu.compute_units, launch.work_items / WAVE_SIZE)


def shader_counters(launch: Launch, gpu: Gpu, cycles: float) -> dict[str, float]:
    habit, waves = habits(launch), launch.work_items / WAVE_SIZE
    workgroups = launch.work_items / launch.workgroup_size
    matrix = launch.matrix_flops / FLOPS_PER_MATRIX_INSTRUCTION
    arithmetic = launch.vector_flops / WAVE_SIZE
    reads = launch.read_bytes * habit.l2_reads_per_miss * habit.l1_reads_per_miss / BYTES_PER_MEMORY_INSTRUCTION
    writes = launch.written_bytes / BYTES_PER_MEMORY_INSTRUCTION
    lds_cycles = (launch.matrix_flops + launch.vector_flops) / habit.flops_per_lds_byte / LDS_BYTES_PER_CYCLE
    integer, conversions, lds = 12 * waves + reads, writes * 2, lds_cycles / 4
    vector = 0.75 * arithmetic + integer + conversions + matrix
    scalar, scalar_reads, branches = 20 * waves + 0.1 * vector, 6 * waves, 2 * waves + 0.02 * vector
    instructions = vector + scalar + scalar_reads + branches + reads + writes + lds
    # These count once in four cycles.
    wave_cycles = resident_waves(launch, gpu) * cycles / 4
    issuing = min(instructions, 0.7 * wave_cycles)
    fetches = instructions / 4
    return {
        "SQ_WAVES": waves,
        "SPI_CSN_WAVE": waves,
        "SPI_CSN_NUM_THREADGROUPS": workgroups,
        "SQ_BUSY_CU_CYCLES": 0.95 * min(gpu.compute_units, workgroups) * cycles,
        "SQ_WAVE_CYCLES": wave_cycles,
        "SQ_ACTIVE_INST_ANY": issuing,
        "SQ_WAIT_INST_ANY": (0.5 if matrix else 0.1) * (wave_cycles - issuing),
        "SQ_WAIT_ANY": (0.5 if matrix else 0.9) * (wave_cycles - issuing),
        "SQ_INSTS": instructions,
        "SQ_INSTS_VALU": vector,
        "SQ_INSTS_VALU_ADD_F32": 0.25 * arithmetic,
        "SQ_INSTS_VALU_MUL_F32": 0.2 * arithmetic,
        "SQ_INSTS_VALU_FMA_F32": 0.25 * arithmetic,
        "SQ_INSTS_VALU_TRANS_F32": 0.05 * arithmetic,
        "SQ_INSTS_VALU_INT32": integer,
        "SQ_INSTS_VALU_CVT": conversions,
        "SQ_INSTS_MFMA": matrix,
        "SQ_INSTS_VALU_MFMA_F16": matrix,
        "SQ_INSTS_VALU_MFMA_MOPS_F16": launch.matrix_flops / 512,
        "SQ_VALU_MFMA_BUSY_CYCLES": 4 * launch.matrix_flops / gpu.matrix_flops_per_cu_cycle,
        "SQ_INSTS_SALU": scalar,
        "SQ_INSTS_SMEM": scalar_reads,
        "SQ_INSTS_BRANCH": branches,
        "SQ_INSTS_VMEM": reads + writes,
        "SQ_INSTS_VMEM_RD": reads,
        "SQ_INSTS_VMEM_WR": writes,
        "SQ_INSTS_FLAT": reads + writes,
        "SQ_INSTS_LDS": lds,
        "SQ_ACTIVE_INST_VALU": vector,
        "SQ_THREAD_CYCLES_VALU": vector * habit.active_lanes,
        "SQ_ACTIVE_INST_SCA": scalar + scalar_reads,
        "SQ_ACTIVE_INST_MISC": branches,
        "SQ_ACTIVE_INST_FLAT": reads + writes,
        "SQ_ACTIVE_INST_LDS": lds,
        "SQ_LDS_IDX_ACTIVE": lds_cycles * (1 + habit.conflicts_per_lds_access),
        "SQ_LDS_BANK_CONFLICT": lds_cycles * habit.conflicts_per_lds_access,
        "SQ_IFETCH": fetches,
        "SQC_ICACHE_REQ": fetches,
        "SQC_ICACHE_HITS": 0.998 * fetches,
        "SQC_ICACHE_MISSES": 0.002 * fetches,
        "SQC_TC_INST_REQ": 0.002 * fetches,
        "SQC_DCACHE_REQ": scalar_reads,
        "SQC_DCACHE_REQ_READ_4": scalar_reads,
        "SQC_DCACHE_HITS": 0.97 * scalar_reads,
        "SQC_DCACHE_MISSES": 0.03 * scalar_reads,
        "SQC_TC_DATA_READ_REQ": 0.03 * scalar_reads,
        "TA_TOTAL_WAVEFRONTS_sum": reads + writes,
        "TA_FLAT_WAVEFRONTS_sum": reads + writes,
        "TA_FLAT_READ_WAVEFRONTS_sum": reads,
        "TA_FLAT_WRITE_WAVEFRONTS_sum": writes,
        "TCP_TOTAL_ACCESSES_sum": WAVE_SIZE * (reads + writes),
        "TCP_TOTAL_READ_sum": WAVE_SIZE * reads,
        "TCP_TOTAL_WRITE_sum": WAVE_SIZE * writes,
    }


def cache_counters(launch: Launch, gpu: Gpu, cycles: float) -> dict[str, float]:
    habit, line = habits(launch), gpu.cache_line
    read_misses, writes = launch.read_bytes / line, launch.written_bytes / line
    reads = read_misses * habit.l2_reads_per_miss
    fabric, fabric_writes = "TCC_EA0" if gpu.dies > 1 else "TCC_EA", launch.written_bytes / 64
    accesses = reads * habit.l1_reads_per_miss + writes
    busy = min(0.95 * gpu.compute_units * cycles, 3 * accesses)
    # TCC_BUBBLE counts the reads of 128 bytes.
    return ({"TCC_BUBBLE_sum": read_misses} if line == 128 else {}) | {
        "TA_TA_BUSY_sum": busy,
        "TCP_GATE_EN1_sum": gpu.compute_units * cycles,
        "TCP_GATE_EN2_sum": busy,
        "TCP_PENDING_STALL_CYCLES_sum": 0.5 * busy / habit.l2_reads_per_miss,
        "TCP_TOTAL_CACHE_ACCESSES_sum": accesses,
        "TCP_TCC_READ_REQ_sum": reads,
        "TCP_TCC_WRITE_REQ_sum": writes,
        "TCC_REQ_sum": reads + writes,
        "TCC_READ_sum": reads,
        "TCC_WRITE_sum": writes,
        "TCC_HIT_sum": reads - read_misses,
        "TCC_MISS_sum": read_misses + writes,
        "TCC_WRITEBACK_sum": writes,
        f"{fabric}_RDREQ_sum": read_misses,
        f"{fabric}_RDREQ_32B_sum": 0,
        f"{fabric}_RDREQ_DRAM_sum": read_misses,
        f"{fabric}_RDREQ_LEVEL_sum": read_misses * habit.memory_latency,
        f"{fabric}_WRREQ_sum": fabric_writes,
        f"{fabric}_WRREQ_64B_sum": fabric_writes,
        f"{fabric}_WRREQ_DRAM_sum": fabric_writes,
        f"{fabric}_WRREQ_LEVEL_sum": fabric_writes * habit.memory_latency * 0.6,
        f"{fabric}_ATOMIC_sum": 0,
    }


# Work that no kernel of the application does.
IDLE = [
    *(f"SQ_INSTS_VALU_{op}_{kind}" for kind in ("F16", "F64") for op in ("ADD", "MUL", "FMA", "TRANS")),
    *(f"SQ_INSTS_VALU_MFMA_{unit}{kind}" for unit in ("", "MOPS_") for kind in ("I8", "BF16", "F32", "F64")),
    *(f"SQC_DCACHE_REQ_READ_{words}" for words in (1, 2, 8, 16)),
    *(
        f"TCP_{place}_ATOMIC_{kind}_RET{end}_sum"
        for place, end in (("TCC", "_REQ"), ("TOTAL", ""))
        for kind in ("WITH", "WITHOUT")
    ),
    "SQ_INSTS_VALU_INT64",
    "SQ_INSTS_GDS",
    "SQ_ACTIVE_INST_VMEM",
    "SQ_LDS_ADDR_CONFLICT",
    "SQ_LDS_UNALIGNED_STALL",
    "SQC_ICACHE_MISSES_DUPLICATE",
    "SQC_DCACHE_MISSES_DUPLICATE",
    "SQC_DCACHE_ATOMIC",
    "SQC_TC_DATA_WRITE_REQ",
    "SQC_TC_DATA_ATOMIC_REQ",
    "TCC_ATOMIC_sum",
]


def counters(dispatch: Dispatch, gpu: Gpu) -> dict[str, int]:
    cycles = dispatch.duration * gpu.clock_mhz / 1000
    values = {
        # Every die counts its own cycles.
        "GRBM_COUNT": cycles * gpu.dies,
        "GRBM_GUI_ACTIVE": cycles * gpu.dies,
        "GRBM_SPI_BUSY": 0.95 * cycles * gpu.dies,
        **shader_counters(dispatch.launch, gpu, cycles),
        **cache_counters(dispatch.launch, gpu, cycles),
        **dict.fromkeys(IDLE, 0),
    }
    return {name: round(value) for name, value in values.items()}


def spread(total: int, instances: int) -> list[int]:
    """Shares a count among hardware instances, losing nothing."""
    share, rest = divmod(total, instances)
    return [share + (instance < rest) for instance in range(instances)]
