"""Caliper profiles: one large, and many small."""

from datetime import datetime, timedelta, timezone
from pathlib import Path

from workloads.generate import caliper
from workloads.generate.application import step
from workloads.generate.gpus import MI300X
from workloads.generate.simulate import Execution

FIRST_NIGHT = datetime(2023, 1, 1, 2, tzinfo=timezone.utc)
PROJECTS = 10


def night(number: int) -> int:
    return int((FIRST_NIGHT + timedelta(days=number)).timestamp())


def write_large(folder: Path, size: int) -> None:
    """An activity profile whose records repeat."""
    caliper.write_activity(folder, Execution("large", MI300X, step(), 4), night(0))
    (path,) = folder.iterdir()
    *lines, last = path.read_text().splitlines(keepends=True)
    nodes, records = ("".join(line for line in lines if line.startswith(f"__rec={kind}")) for kind in ("node", "ctx"))
    path.write_text(nodes + records * max(size // len(records), 1) + last)


def write_nightly(folder: Path, nights: int) -> None:
    """Spot profiles of 20 regions."""
    launches = [launch for _, phase in step() for launch in phase]
    phases = [(f"phase_{number}", [launch]) for number, launch in enumerate(launches[:16])]
    for number in range(nights):
        execution = Execution(f"{folder.name} {number}", MI300X, phases, 2, fenced=True)
        caliper.write_spot(
            folder / f"{number:04}.cali", execution, {"launchdate": night(number), "commit": f"c{number}"}
        )


def write_history(folder: Path, runs: int) -> None:
    """A folder for each project. The first has kernels, and a step half way."""
    nights = runs // PROJECTS
    for number in range(nights):
        (own := folder / "project0" / f"{number:04}").mkdir(parents=True)
        execution = Execution(f"kernels {number}", MI300X, step(candidate=number >= nights // 2), 2)
        caliper.write_activity(own, execution, night(number))
    for project in range(1, PROJECTS):
        (own := folder / f"project{project}").mkdir()
        write_nightly(own, nights)
