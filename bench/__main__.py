"""Runs the chosen rows and prints their tables as Markdown. Exits 1 if one falls short or gives a wrong answer."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from . import report
from .inputs import RECIPES, Inputs
from .process import Failure
from .rows import ROWS
from .session import ROOT, Session, note


def ready_made(text: str) -> tuple[str, Path]:
    name, _, path = text.partition("=")
    if name not in RECIPES or not Path(path).is_dir():
        raise argparse.ArgumentTypeError(f"write NAME=FOLDER, with one of {', '.join(RECIPES)}")
    return name, Path(path).resolve()


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)} (default: all)")
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/profboard")
    parser.add_argument("--earlier", type=Path, metavar="BINARY", help="an earlier profboard, for the row `earlier`")
    parser.add_argument("--scale", type=float, default=1, help="multiplies input sizes; targets are judged only at 1")
    parser.add_argument("--repeats", type=int, default=5, help="how often profboard runs (default: 5)")
    parser.add_argument("--peer-repeats", type=int, default=3, help="the same for a peer, for up to a minute")
    parser.add_argument(
        "--input", type=ready_made, action="append", default=[], metavar="NAME=FOLDER", help="use ready-made files"
    )
    parser.add_argument(
        "--rocprof-compute",
        default=os.environ.get("ROCPROF_COMPUTE"),
        metavar="COMMAND",
        help="how to start it (default: $ROCPROF_COMPUTE)",
    )
    parser.add_argument("--no-peers", action="store_true", help="run profboard alone")
    parser.add_argument(
        "--folder", type=Path, default=ROOT / "target/bench", help="keeps the inputs and the peers' environment"
    )
    args = parser.parse_args()
    if unknown := set(args.rows) - set(ROWS):
        parser.error(f"there is no row {min(unknown)}; choose from {', '.join(ROWS)}")
    if args.scale <= 0 or min(args.repeats, args.peer_repeats) < 1:
        parser.error("the scale and the repeats must be positive")
    if not args.binary.is_file():
        parser.error(f"{args.binary} does not exist; `make build` builds it")
    return args


def main() -> int:
    args = arguments()
    folder = args.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    results: list[report.Result] = []
    # Stores lie beside the inputs, since /tmp may be in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        session = Session(
            binary=args.binary.resolve(),
            earlier=args.earlier and args.earlier.resolve(),
            inputs=Inputs(folder / "inputs", args.scale, dict(args.input)),
            scratch=Path(scratch),
            environment=None if args.no_peers else folder / "venv",
            rocprof_compute=args.rocprof_compute,
            repeats=args.repeats,
            peer_repeats=args.peer_repeats,
        )
        for name in args.rows or ROWS:
            note(f"{name} ...")
            try:
                results += ROWS[name](session)
            except Failure as failure:
                results.append(report.Failed(name, str(failure)))
    is_judged = args.scale == 1
    print(report.markdown(results, is_judged))
    return int(any(isinstance(one, report.Failed) or (is_judged and one.holds is False) for one in results))


if __name__ == "__main__":
    sys.exit(main())
