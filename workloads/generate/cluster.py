"""Caliper profiles of Heatflow, an invented MPI stencil code. Its times follow formulas, with no noise."""

from pathlib import Path

from .caliper import METRIC, UINT, Place, Stream

HOST = "cluster-01"
PROGRAM = {"executable": "heatflow", "cmdline": "[heatflow,--cells,512]"}
RANK_COUNTS = (1, 4, 16, 64)
# The seconds that each doubling of ranks adds in halo exchange.
HALO_SECONDS = {"blocking": 1.25 / 6, "overlapped": 0.25 / 6}
LOOP: Place = ("main", "time_step")
# Of the loop's time, in blocks of 100 iterations. The first warms up, and one writes a checkpoint.
BLOCK_SHARES = (0.2, 0.08, 0.08, 0.08, 0.08, 0.16, 0.08, 0.08, 0.08, 0.08)
STRAGGLER = 5


def own_seconds(ranks: int, variant: str) -> dict[Place, float]:
    """One rank's exclusive times. The work is 80 s in all, however many ranks share it."""
    return {
        ("main",): 0.0,
        ("main", "read_mesh"): 8 / ranks,
        LOOP: 0.0,
        (*LOOP, "stencil"): 48 / ranks,
        (*LOOP, "apply_boundaries"): 16 / ranks,
        (*LOOP, "exchange_halos"): 8 / ranks,
        (*LOOP, "exchange_halos", "MPI_Waitall"): HALO_SECONDS[variant] * (ranks.bit_length() - 1),
    }


def write_scaling(folder: Path, date: int) -> None:
    """A strong-scaling study in spot profiles, each with a time series."""
    for variant in HALO_SECONDS:
        for ranks in RANK_COUNTS:
            stream, own = Stream(), own_seconds(ranks, variant)
            whole = {place: sum(s for inner, s in own.items() if inner[: len(place)] == place) for place in own}
            for place, seconds in whole.items():
                statistics = {"min": seconds, "max": seconds, "avg": seconds, "sum": seconds * ranks}
                values = {
                    stream.metric(f"{name}#inclusive#sum#time.duration", f"{name} time", unit="sec"): value
                    for name, value in statistics.items()
                }
                stream.record([stream.place(place), stream.label("spot.channel", "regionprofile")], values)
            for block, share in enumerate(BLOCK_SHARES):
                stream.record(
                    [stream.place(LOOP[1:]), stream.label("spot.channel", "timeseries")],
                    {
                        stream.attribute("block", UINT, METRIC): 100 * block,
                        stream.metric("max#sum#time.duration", "Time", unit="sec"): share * whole[LOOP],
                        stream.metric("avg#loop.iterations/time.duration", "Iter/s"): 100 / (share * whole[LOOP]),
                    },
                )
            spot = {"cali.channel": "spot", "spot.channels": "regionprofile,timeseries", "variant": variant}
            job = {"jobsize": ranks, "launchdate": date + 60 * ranks}
            stream.save(folder / f"heatflow-{variant}-{ranks}.cali", HOST, {**PROGRAM, **spot, **job})


def write_ranks(folder: Path, date: int) -> None:
    """Eight ranks. One has 1.6 times the mean boundary work, and the others wait for it."""
    stream = Stream()
    boundaries = [1.6, 1.8, 1.9, 1.7, 2.0, 3.2, 2.1, 1.7]
    for rank, seconds in enumerate(boundaries):
        own = own_seconds(len(boundaries), "blocking")
        own[(*LOOP, "apply_boundaries")] = seconds
        own[(*LOOP, "exchange_halos", "MPI_Waitall")] += boundaries[STRAGGLER] - seconds
        for place, value in own.items():
            time = stream.metric("sum#sum#time.duration", "time", unit="sec")
            stream.record([stream.place(place)], {stream.attribute("mpi.rank", UINT, METRIC): rank, time: value})
    job = {"mpi.world.size": len(boundaries), "jobsize": len(boundaries), "launchdate": date}
    stream.save(folder / "region_profile.cali", HOST, {**PROGRAM, "cali.channel": "runtime-profile", **job})
