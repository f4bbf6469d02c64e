"""What a browser has to fetch, and how soon it shows a chart."""

import re
import shutil
from statistics import median

from .. import process
from ..report import MB, Limit, Result, time_limit
from ..session import ROOT, Session

BROWSER_TESTS = ROOT / "tests/browser"
# The page names start.js, which loads these.
LOADED_BY_SCRIPT = {"app.js", "app_bg.wasm"}


def frontend(session: Session) -> list[Result]:
    imported = session.imported("rocpd-1m")
    with session.serve(imported.data) as client:
        link = f"/runs/{imported.runs[0]['id']}"
        page = client.fetch(link)
        named = re.findall(r'"(assets/[0-9a-f]+)/([^"]+)"', page.text)
        names = {name for _, name in named} | LOADED_BY_SCRIPT
        assets = [client.fetch(f"/{named[0][0]}/{name}", "br, gzip") for name in names]
        sent = sum(len(reply.sent) for reply in [page, *assets])
        is_cached = all("immutable" in reply.headers.get("cache-control", "") for reply in assets)
        measured = f"{sent / 1000:,.0f} kB, {'' if is_cached else 'not '}cached by hash"
        size = Limit("Frontend, as sent", measured, "under 1 MB, cached by hash", sent < MB and is_cached)

        work = "First chart from a cold link"
        if not (shutil.which("node") and (BROWSER_TESTS / "node_modules").exists()):
            return [size, Limit(work, "needs the browser that `make test` installs", "under 1 s", None)]
        command: process.Command = ["node", BROWSER_TESTS / "first-chart.js", f"http://{client.host}{link}"]
        milliseconds = median(float(process.run(command).output) for _ in range(session.repeats))
    return [size, time_limit(work, milliseconds / 1000, 1)]
