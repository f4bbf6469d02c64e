"""Caliper's .cali streams: a ROCm activity profile, and spot profiles."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from .application import COMMAND
from .counters import counters
from .simulate import Copy, Dispatch, Execution

# The nodes that every reader knows.
UINT, STRING, DOUBLE = 2, 3, 5
NAME, PROPERTIES = 8, 10
FIRST_NODE = 12
# Property bits.
PLAIN, NESTED, GLOBAL, METRIC, HIDDEN_METRIC = 84, 276, 1612, 2113, 2241

COUNTERS = ["SQ_WAVES", "SQ_INSTS_VALU", "TCC_HIT_sum", "TCC_MISS_sum"]
Place = tuple[str, ...]


class Stream:
    """Writes each node the first time that it is needed."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.nodes: dict[tuple[int, str, int | None], int] = {}
        self.records = 0

    def node(self, attribute: int, value: object, parent: int | None = None) -> int:
        text = str(value).replace("\\", "\\\\").replace(",", "\\,").replace("=", "\\=")
        key = (attribute, text, parent)
        if key not in self.nodes:
            self.nodes[key] = FIRST_NODE + len(self.nodes)
            ending = "" if parent is None else f",parent={parent}"
            self.lines.append(f"__rec=node,id={self.nodes[key]},attr={attribute},data={text}{ending}")
        return self.nodes[key]

    def attribute(self, name: str, kind: int, properties: int, details: Mapping[str, str] | None = None) -> int:
        parent = kind
        for detail, value in (details or {}).items():
            parent = self.node(self.attribute(detail, STRING, 64), value, parent)
        return self.node(NAME, name, self.node(PROPERTIES, properties, parent))

    def metric(self, name: str, alias: str, kind: int = DOUBLE, unit: str | None = None) -> int:
        return self.attribute(
            name, kind, METRIC, ({"attribute.unit": unit} if unit else {}) | {"attribute.alias": alias}
        )

    def label(self, attribute: str, value: str, parent: int | None = None) -> int:
        return self.node(self.attribute(attribute, STRING, PLAIN), value, parent)

    def place(self, path: Place) -> int:
        parent = self.place(path[:-1]) if len(path) > 1 else None
        attribute = "rocm.api" if path[-1].startswith("hip") else "region"
        return self.node(self.attribute(attribute, STRING, NESTED), path[-1], parent)

    def record(self, references: Sequence[int], values: Mapping[int, float]) -> None:
        values = {**values, self.metric("min#aggregate.slot", "Node order", UINT): self.records}
        self.records += 1
        data = "=".join(f"{value:.6g}" if isinstance(value, float) else str(value) for value in values.values())
        self.lines.append(
            f"__rec=ctx,ref={'='.join(map(str, references))},attr={'='.join(map(str, values))},data={data}"
        )

    def save(self, path: Path, host: str, metadata: Mapping[str, object]) -> None:
        common = {
            "cali.caliper.version": "2.15.0",
            "executable": "tinyformer",
            "cmdline": f"[{COMMAND.replace(' ', ',')}]",
        }
        last = None
        for name, value in {**common, "hostname": host, **metadata}.items():
            details = {"adiak.type": "date"} if name == "launchdate" else {}
            last = self.node(
                self.attribute(name, UINT if isinstance(value, int) else STRING, GLOBAL, details), value, last
            )
        path.write_text("\n".join([*self.lines, f"__rec=globals,ref={last}", ""]))


def inclusive_ns(execution: Execution) -> tuple[Counter[Place], Counter[Place]]:
    """The time and the visits of each path, in the order of first visit."""
    times: Counter[Place] = Counter()
    visits: Counter[Place] = Counter()
    for span in sorted(execution.ranges + execution.calls, key=lambda span: span.start):
        times[(*span.path, span.name)] += span.end - span.start
        visits[(*span.path, span.name)] += 1
    return times, visits


def write_activity(folder: Path, execution: Execution, date: int) -> None:
    stream = Stream()

    def time(name: str, alias: str, ns: int) -> dict[int, float]:
        exact = stream.attribute(f"scsum#sum#{name}", UINT, HIDDEN_METRIC)
        return {exact: ns, stream.metric(f"scale#sum#{name}", alias): ns / 1e9}

    def activity(events: Sequence[Dispatch | Copy]) -> dict[int, float]:
        durations = [event.end - event.start for event in events]
        return time("rocm.activity.duration", "time (gpu)", sum(durations)) | {
            stream.metric("min#dmin", "min time/inst"): min(durations) / 1e9,
            stream.metric("avg#davg", "avg time/inst"): sum(durations) / len(durations) / 1e9,
            stream.metric("max#dmax", "max time/inst"): max(durations) / 1e9,
            stream.metric("sum#sum#rocm.activity.count", "instances", UINT): len(durations),
        }

    times, _ = inclusive_ns(execution)
    for path, ns in times.items():
        below = sum(inner for child, inner in times.items() if child[:-1] == path)
        stream.record([stream.place(path)], time("rocm.host.duration", "time", ns - below))

    copies: defaultdict[tuple[Place, bool], list[Copy]] = defaultdict(list)
    for copy in execution.copies:
        copies[(*copy.call.path, copy.call.name), copy.to_device].append(copy)
    for (path, to_device), group in copies.items():
        kind = stream.label(
            "rocm.activity", "MEMORY_COPY_HOST_TO_DEVICE" if to_device else "MEMORY_COPY_DEVICE_TO_HOST"
        )
        size = {stream.metric("sum#sum#rocm.bytes", "bytes (total)", UINT): sum(copy.size for copy in group)}
        stream.record([kind, stream.place(path)], activity(group) | size)

    kernels: defaultdict[tuple[Place, str], list[Dispatch]] = defaultdict(list)
    for dispatch in execution.dispatches:
        kernels[(*dispatch.call.path, dispatch.call.name), dispatch.launch.kernel.name].append(dispatch)
    for (path, name), dispatches in kernels.items():
        kind = stream.label("rocm.activity", "KERNEL_DISPATCH_COMPLETE")
        stream.record([stream.label("rocm.kernel.name", name, kind), stream.place(path)], activity(dispatches))
        counted = [counters(dispatch, execution.gpu) for dispatch in dispatches]
        sums = {stream.metric(f"sum#sum#rocm.{c}", c): float(sum(values[c] for values in counted)) for c in COUNTERS}
        stream.record([stream.label("rocm.kernel.name", name), stream.place(path)], sums)

    metadata = {"cali.channel": "rocm-activity-profile", "opts:rocm.counters": ",".join(COUNTERS)}
    stream.save(folder / "rocm_profile.cali", execution.gpu.host, {**metadata, "launchdate": date})


def write_spot(path: Path, execution: Execution, metadata: Mapping[str, str | int]) -> None:
    """One rank, with the options rocm.gputime and region.count."""
    stream = Stream()
    times, visits = inclusive_ns(execution)
    on_device: list[Dispatch | Copy] = [*execution.dispatches, *execution.copies]
    for place, ns in times.items():
        if place[-1].startswith("hip"):
            continue
        gpu_ns = sum(event.end - event.start for event in on_device if event.call.path[: len(place)] == place)
        values: dict[int, float] = {stream.metric("sum#sum#rc.count", "Calls (total)", UINT, "count"): visits[place]}
        for statistic, word in {"min": "Min", "max": "Max", "avg": "Avg", "sum": "Total"}.items():
            alias = f"{word} time" if statistic == "sum" else f"{word} time/rank"
            values[stream.metric(f"{statistic}#inclusive#sum#time.duration", alias, unit="sec")] = ns / 1e9
            if gpu_ns:
                values[stream.metric(f"{statistic}#iscale#t.gpu.r", f"{word} GPU time (I)", unit="sec")] = gpu_ns / 1e9
        stream.record([stream.place(place), stream.label("spot.channel", "regionprofile")], values)
    spot = {"cali.channel": "spot", "spot.channels": "regionprofile", "spot.options": "rocm.gputime,region.count"}
    stream.save(path, execution.gpu.host, {**spot, "spot.format.version": 2, "jobsize": 1, **metadata})
