"""The GPUs that the application is simulated on."""

from dataclasses import dataclass

WAVE_SIZE = 64


@dataclass(frozen=True)
class Gpu:
    product: str
    arch: str
    host: str
    compute_units: int
    dies: int
    clock_mhz: int
    memory_gb_per_s: float
    matrix_flops_per_cu_cycle: int  # FP16
    link_gb_per_s: float  # to the host
    cache_line: int = 64

    @property
    def cu_cycles_per_ns(self) -> float:
        return self.compute_units * self.clock_mhz / 1000

    @property
    def matrix_gflops(self) -> float:
        return self.matrix_flops_per_cu_cycle * self.cu_cycles_per_ns

    @property
    def vector_gflops(self) -> float:
        return 128 * self.cu_cycles_per_ns


MI300X = Gpu("AMD Instinct MI300X", "gfx942", "mi300-01", 304, 8, 2100, 5324.8, 2048, 52, cache_line=128)
MI250X = Gpu("AMD Instinct MI250X", "gfx90a", "mi250-01", 110, 1, 1700, 1638.4, 1024, 26)
MI100 = Gpu("AMD Instinct MI100", "gfx908", "mi100-01", 120, 1, 1502, 1228.8, 1024, 24)
H100 = Gpu("NVIDIA H100 80GB HBM3", "sm_90", "h100-01", 132, 1, 1980, 3352.3, 4096, 52, cache_line=128)
BW1000 = Gpu("BW1000", "gfx936", "192.0.2.10", 80, 1, 1500, 1843.2, 4096, 27)
