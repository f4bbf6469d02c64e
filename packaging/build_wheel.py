"""Wraps the profboard binary in a wheel, which installs it as a script. packaging/dist calls this."""

import argparse
import base64
import hashlib
import stat
import zipfile
from pathlib import Path

LICENSE = Path(__file__).parent.parent / "LICENSE"


def record_line(path: str, contents: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=").decode()
    return f"{path},sha256={digest},{len(contents)}\n"


def build(binary: Path, version: str, description: str, folder: Path, platforms: list[str]) -> None:
    info = f"profboard-{version}.dist-info"
    script = f"profboard-{version}.data/scripts/profboard"
    metadata = (
        f"Metadata-Version: 2.1\nName: profboard\nVersion: {version}\nLicense: MIT\n"
        f"Summary: Import GPU profiler results, chart them and share comparisons\n\n{description}\n"
    )
    tags = "".join(f"Tag: py3-none-{platform}\n" for platform in platforms)
    files = {
        script: binary.read_bytes(),
        f"{info}/METADATA": metadata.encode(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: profboard\nRoot-Is-Purelib: false\n{tags}".encode(),
        f"{info}/LICENSE": LICENSE.read_bytes(),
    }
    record = "".join(record_line(path, contents) for path, contents in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    with zipfile.ZipFile(folder / f"profboard-{version}-py3-none-{'.'.join(sorted(platforms))}.whl", "w") as wheel:
        for path, contents in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (stat.S_IFREG | (0o755 if path == script else 0o644)) << 16
            wheel.writestr(entry, contents, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("version")
    parser.add_argument("description")
    parser.add_argument("folder", type=Path)
    parser.add_argument("platforms", nargs="+")
    build(**vars(parser.parse_args()))
