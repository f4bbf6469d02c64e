"""For each spot profile, its regions' mean inclusive times added up."""

import json
import sys

import thicket  # type: ignore[import-not-found]

ensemble = thicket.Thicket.from_caliperreader(sys.argv[1:], disable_tqdm=True)
column = next(name for name in ensemble.dataframe.columns if name.startswith(("Avg time/rank", "avg#inclusive#")))
print(json.dumps(sorted(ensemble.dataframe[column].groupby(level="profile").sum())))
