"""A trace of PyTorch's profiler, in the layout that it writes itself: one step over and over."""

import json
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from workloads.generate import pytorch
from workloads.generate.gpus import MI300X
from workloads.generate.simulate import Execution

Event = dict[str, Any]

OPERATOR_DETAILS = {"Record function id": 0, "Concrete Inputs": ["", ""], "Input type": ["c10::Half", "c10::Half"]}
KERNEL_DETAILS = {"device": 0, "stream": 7, "kind": "Dispatch Kernel", "registers per thread": 64, "shared memory": 0}


def with_details(event: Event) -> list[Event]:
    """Adds what real traces have and profboard passes over: further arguments, Python's frames and flow arrows."""
    place = {key: event[key] for key in ("pid", "tid", "ts")}
    if event["cat"] == "cpu_op":
        frame = {"name": "torch/nn/modules/module.py(1755): _call_impl", "dur": event["dur"]}
        ids = {"Python parent id": 1200, "Python id": 1201, "Ev Idx": 4096}
        details = {**OPERATOR_DETAILS, "Input Strides": event["args"]["Input Dims"], **event["args"], "Ev Idx": 4097}
        return [{**event, "args": details}, {**event, "cat": "python_function", **frame, "args": ids}]
    if "correlation" in event["args"]:
        is_kernel = event["cat"] == "kernel"
        arrow = {"ph": "f" if is_kernel else "s", "id": event["args"]["correlation"], **place, "cat": "ac2g"}
        details = {"External id": 20571, **event["args"], **(KERNEL_DETAILS if is_kernel else {"cid": 152})}
        return [{**event, "args": details}, {**arrow, "name": "ac2g"}]
    return [event]


def template(event: Event) -> str:
    """The event's text, with places for its start and its correlation."""

    def member(key: str, value: object) -> str:
        text = {"ts": "%(start).3f", "id": "%(id)d", "correlation": "%(id)d"}.get(key) or json.dumps(value)
        return ("\n    " if key == "ts" else " ") + f'"{key}": {text}'

    members = [member(key, value) for key, value in event.items() if key != "args"]
    if "args" in event:
        members.append('\n    "args": {\n     ' + ",".join(member(*pair) for pair in event["args"].items()) + "\n    }")
    return "\n  {\n   " + ",".join(members) + "\n  },"


def write(folder: Path, size: int) -> None:
    execution = Execution("large", MI300X, pytorch.phases(MI300X), 50)
    pytorch.write(folder, execution, datetime(2026, 3, 2, tzinfo=timezone.utc))
    (path,) = folder.iterdir()
    head = json.loads(path.read_text())
    events = [detailed for event in head.pop("traceEvents") for detailed in with_details(event)]
    rows = [(template(one), one["ts"], one.get("id") or one.get("args", {}).get("correlation", 0)) for one in events]
    length_us, ids = (execution.now - execution.start) / 1000, 1 + max(number for *_, number in rows)
    with path.open("w") as file:
        written, turn = file.write(f'{json.dumps(head)[:-1]}, "traceEvents": ['), 0
        while turn == 0 or written < size:
            moved = (text % {"start": start + turn * length_us, "id": id + turn * ids} for text, start, id in rows)
            written, turn = written + file.write("".join(moved)), turn + 1
        file.write('\n  {"ph": "i", "s": "g", "name": "Record Window End", "pid": "", "tid": "", "ts": 0}\n]}\n')
