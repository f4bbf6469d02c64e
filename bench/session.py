"""What the rows of one benchmark run share."""

import json
import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import process, server
from .inputs import Inputs
from .process import Timing

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@dataclass(frozen=True)
class Imported:
    timing: Timing
    data: Path

    @property
    def runs(self) -> list[dict[str, Any]]:
        return list(json.loads(self.timing.output)["runs"])


@dataclass
class Session:
    binary: Path
    inputs: Inputs
    scratch: Path
    environment: Path | None  # the peers' own; without it no peer runs
    rocprof_compute: str | None
    repeats: int
    peer_repeats: int
    _imported: dict[str, Imported] = field(default_factory=dict)

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def profboard(self, data: Path, *arguments: str | Path) -> Timing:
        return process.run([self.binary, *arguments, "--data", data])

    def ask(self, data: Path, *arguments: str) -> Any:
        return json.loads(self.profboard(data, *arguments, "--json").output)

    def imported(self, name: str) -> Imported:
        """Times the import of an input, each time into a new store. The last store is kept for other rows."""
        if name not in self._imported:
            folder, data = self.inputs.folder(name), self.new_folder()

            def once() -> Timing:
                shutil.rmtree(data)
                return self.profboard(data, "import", folder, "--json")

            self._imported[name] = Imported(process.repeat(self.repeats, once), data)
        return self._imported[name]

    def serve(self, data: Path) -> AbstractContextManager[server.Client]:
        return server.serve(self.binary, data)

    def python_peer(self, script: str, files: Sequence[Path]) -> Timing | None:
        if self.environment is None:
            return None
        wanted, installed = HERE / "requirements.txt", self.environment / "requirements.txt"
        python = self.environment / "bin/python"
        if not installed.exists() or installed.read_text() != wanted.read_text():
            note("installing the peers ...")
            process.run([sys.executable, "-m", "venv", self.environment])
            process.run([python, "-m", "pip", "install", "--quiet", "-r", wanted])
            shutil.copy(wanted, installed)
        return process.repeat(self.peer_repeats, lambda: process.run([python, HERE / "peers" / script, *files]))
