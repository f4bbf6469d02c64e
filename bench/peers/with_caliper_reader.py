"""The sum, over the records of a .cali file, of each attribute that adds up."""

import json
import sys
from collections import defaultdict

import caliperreader  # type: ignore[import-not-found]

sums: defaultdict[str, float] = defaultdict(float)


def add(record: dict[str, str]) -> None:
    for name, value in record.items():
        if name.startswith(("sum#", "scale#")):
            sums[name] += float(value)


caliperreader.CaliperStreamReader().read(sys.argv[1], add)
print(json.dumps(sums))
