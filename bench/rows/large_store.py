"""A team's server: many runs, and many readers."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from statistics import median
from threading import Event

from ..process import Failure
from ..report import Limit, Result, duration, latency_limit, time_limit
from ..server import Client, Latencies
from ..session import Session, read_into_cache
from .large_runs import TRIES, tries

READERS = 50
PROJECTS = 50


def history(session: Session) -> list[Result]:
    data = session.new_folder()
    projects = sorted(session.inputs.folder("history").iterdir())
    for project in projects:
        session.profboard(data, "import", project, "--tag", f"project={project.name}")

    def start_up() -> float:
        start = time.perf_counter()
        with session.serve(data) as client:
            client.api("health")
            return time.perf_counter() - start

    start_seconds = median(start_up() for _ in range(session.repeats))
    with session.serve(data) as client:
        kinds = {
            "run list": [f"runs?limit=50&offset={50 * page}" for page in range(TRIES)],
            "run list, sorted": [f"runs?limit=50&sort={order}" for order in ("name", "date", "kernel_time")],
            "run list, by tag": [f"runs?limit=50&tag=project%3D{project.name}" for project in projects],
            "run list, searched": [f"runs?limit=50&q=tinyformer+c{number}" for number in range(TRIES)],
            "filter counts": ["facets"],
            "trend of kernels": [f"trends?project={projects[0].name}"],
            "trend of regions": [f"trends?project={projects[1].name}"],
        }
        requests = [client.time(title, tries(routes)) for title, routes in kinds.items()]
        runs = client.api("facets")["runs"]
        points = sum(len(line["points"]) for line in client.api(kinds["trend of regions"][0])["lines"])
    return [
        latency_limit(f"{runs:,} runs: list, filters and trends of {points:,}", requests, 0.1),
        time_limit(f"{runs:,} runs: start-up", start_seconds, 0.2),
    ]


def front_page(session: Session) -> list[Result]:
    """All that the page asks for, one request after another."""
    data = session.new_folder()
    runs = sorted(run for folder in session.inputs.folder("history").iterdir() for run in folder.iterdir())
    size = len(runs) // PROJECTS
    for number in range(PROJECTS):
        session.profboard(data, "import", *runs[number * size : (number + 1) * size], "--project", f"project{number}")
    routes = ["projects?since=2000-01-01T00:00:00Z", "facets", "runs?limit=50", "runs?deleted=true&limit=0"]
    routes += ["regressions", "session"]
    with session.serve(data) as client:
        visits = [sum(client.fetch(f"/api/v1/{route}").seconds for route in routes) for _ in range(TRIES + 1)]
        projects = client.api("projects")["items"]
    work = f"Front page of {sum(project['runs'] for project in projects):,} runs in {len(projects)} projects"
    limit = latency_limit(work, [Latencies("front page", visits[1:])], 0.1)
    measured = f"{limit.measured}; {duration(visits[0])} in the moment that the server starts"
    return [Limit(work, measured, limit.target, limit.holds, limit.requests)]


def readers(session: Session) -> list[Result]:
    """Each reader sends its next request as soon as it has an answer."""
    imported, data, quiet = session.imported("rocpd-1m"), session.new_folder() / "store", session.new_folder()
    shutil.copytree(imported.data, data)
    large, run, is_done = session.inputs.folder("rocpd-10m"), f"runs/{imported.runs[0]['id']}", Event()
    errors: list[Failure] = []

    def read(client: Client, routes: list[str], first: int) -> list[float]:
        seconds = []
        for route in islice(cycle(routes), first, None):
            try:
                seconds.append(client.fetch(f"/api/v1/{route}").seconds)
            except Failure as error:
                errors.append(error)
            if is_done.is_set():
                break
        return seconds

    read_into_cache(large)
    with session.serve(quiet) as client:
        alone = session.profboard(quiet, "import", large, "--server", f"http://{client.host}")
    with session.serve(data) as client, ThreadPoolExecutor(READERS) as pool:
        kernel = f"{run}/kernels/{client.api(f'{run}/kernels')['items'][0]['key']}"
        routes = ["runs?limit=50", "facets", run, f"{run}/kernels", kernel, f"{run}/timeline/window?from=0"]
        reading = [pool.submit(read, Client(client.host), routes, number) for number in range(READERS)]
        try:
            upload = session.profboard(data, "import", large, "--server", f"http://{client.host}")
        finally:
            is_done.set()
        latencies = Latencies("a reader's, during an import", [one for reader in reading for one in reader.result()])
    work, ratio = f"{READERS} readers during a large import", upload.seconds / alone.seconds
    slowed = f"{duration(upload.seconds)}, {ratio:.1f}\N{MULTIPLICATION SIGN} its time alone"
    limit = latency_limit(work, [latencies], 0.25)
    measured, target = f"{limit.measured}, {len(errors)} errors", f"{limit.target}, no errors"
    return [
        Limit(work, measured, target, limit.holds and not errors, limit.requests),
        Limit("That import", slowed, "at most 4\N{MULTIPLICATION SIGN}", ratio <= 4),
    ]
