"""Runs profboard's main job with an installed binary, in the current folder. packaging/check calls this.

It imports two versions of a program, one from the command line and one over HTTP, compares them, and loads the page.
"""

import json
import re
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path
from typing import Any

WORKLOADS = Path(__file__).parent.parent / "workloads"
BASE, CANDIDATE = "rocpd-mi300x-baseline-1", "rocpd-mi300x-candidate-1"
# No PATH, so that nothing of a build machine helps.
ENVIRONMENT = {"PROFBOARD_DATA": "data"}


def command(binary: str, *words: str) -> Any:
    return json.loads(subprocess.check_output([binary, *words, "--json"], env=ENVIRONMENT, timeout=120))


def fetch(url: str) -> bytes:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=120) as response:
        return bytes(response.read())


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        sys.exit(f"{what}: found {found!r}, and wanted {wanted!r}")


def check_server(binary: str, port: str, base: str) -> None:
    url = f"http://127.0.0.1:{port}"
    # By name, since a static binary looks names up in its own way.
    candidate = command(binary, "import", CANDIDATE, "--server", f"http://localhost:{port}")["runs"][0]["id"]
    link = f"compare?base={base}&candidate={candidate}"
    rows = json.loads(fetch(f"{url}/api/v1/{link}"))["rows"]
    verdicts = [row["verdict"] for row in rows if "flash_attention" in row["kernel"]]
    expect("the verdict on flash_attention", verdicts, ["slower"])

    assets = re.findall(r'(?:href|src)="([^"]+\.\w+)"', fetch(f"{url}/{link}").decode())
    starts = {asset.rsplit("/", 1)[-1]: fetch(f"{url}/{asset.lstrip('/')}")[:4] for asset in assets}
    expect("the start of the frontend", starts.get("app_bg.wasm"), b"\0asm")
    expect("assets that are a page or empty", [name for name, start in starts.items() if start in (b"", b"<!do")], [])


def main(binary: str) -> None:
    for sample in (BASE, CANDIDATE):
        shutil.copytree(WORKLOADS / "samples" / sample, sample)
    base = command(binary, "import", BASE)["runs"][0]["id"]
    known = json.loads((WORKLOADS / "expected.json").read_text())[BASE]["kernels"]
    totals = {kernel["name"]: kernel["total_ns"] for kernel in command(binary, "kernels", base)}
    expect("the kernels' totals", totals, {name: kernel["total_ns"] for name, kernel in known.items()})

    serve = [binary, "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(serve, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            check_server(binary, server.stdout.readline().strip().rsplit(":", 1)[-1], base)
        finally:
            server.terminate()


if __name__ == "__main__":
    main(sys.argv[1])
