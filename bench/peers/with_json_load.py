"""The kernel launches of a PyTorch trace, and their time."""

import json
import os
import sys

with open(sys.argv[1]) as file:
    trace = json.load(file)
durations = [event["dur"] for event in trace["traceEvents"] if event.get("cat") == "kernel"]
print(json.dumps({"dispatches": len(durations), "kernel_time_ns": sum(durations) * 1000}), flush=True)
# Freeing the trace takes seconds, and is no part of loading it.
os._exit(0)
