"""The build backend (PEP 517 and 660). It needs Go and a C compiler, and no Python package.

The package has no extension module, so one wheel serves every version of Python on its platform.
"""

import base64
import hashlib
import io
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "python" / "matrixgame"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
STEM = f"{PROJECT['name']}-{PROJECT['version']}"
OLDEST_MACOS = 12  # that Go supports


def build_library(folder: Path) -> Path:
    if not shutil.which("go"):
        sys.exit("Building matrixgame needs Go (https://go.dev/dl/) and a C compiler. Its wheel needs neither.")
    library = folder / f"libmatrixgame.{ {'win32': 'dll', 'darwin': 'dylib'}.get(sys.platform, 'so') }"
    subprocess.run(
        [
            "go",
            "build",
            "-buildmode=c-shared",
            "-buildvcs=false",
            "-trimpath",
            "-ldflags=-s -w",
            "-o",
            library,
            "./capi",
        ],
        cwd=ROOT,
        env=os.environ | {"CGO_ENABLED": "1", "MACOSX_DEPLOYMENT_TARGET": f"{OLDEST_MACOS}.0"},
        check=True,
    )
    library.with_suffix(".h").unlink()
    return library


def platform_tag() -> str:
    if sys.platform == "darwin":
        return f"macosx_{OLDEST_MACOS}_0_{platform.machine()}"
    tag = sysconfig.get_platform().replace("-", "_").replace(".", "_")
    libc, version = platform.libc_ver()
    if libc == "glibc":  # the library needs nothing else, so pip can tell where it will load
        return tag.replace("linux", "_".join(["manylinux", *version.split(".")[:2]]))
    return tag


def metadata() -> bytes:
    lines = [
        "Metadata-Version: 2.4",
        f"Name: {PROJECT['name']}",
        f"Version: {PROJECT['version']}",
        f"Summary: {PROJECT['description']}",
        f"License-Expression: {PROJECT['license']}",
        "License-File: LICENSE",
        f"Requires-Python: {PROJECT['requires-python']}",
        *(f"Requires-Dist: {each}" for each in PROJECT["dependencies"]),
        "Description-Content-Type: text/markdown",
        "",
        (ROOT / PROJECT["readme"]).read_text("utf-8"),
    ]
    return "\n".join(lines).encode()


def write_wheel(folder: str, files: dict[str, bytes]) -> str:
    tag, info = f"py3-none-{platform_tag()}", f"{STEM}.dist-info"
    files = files | {
        f"{info}/METADATA": metadata(),
        f"{info}/licenses/LICENSE": (ROOT / "LICENSE").read_bytes(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: matrixgame\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
    }
    record = [
        f"{name},sha256={base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip('=')},{len(data)}\n"
        for name, data in files.items()
    ]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    path = Path(folder, f"{STEM}-{tag}.whl")
    with zipfile.ZipFile(path, "w") as wheel:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)  # it has no date, so that builds repeat
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return path.name


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        paths = [*sorted(PACKAGE.glob("*.py")), PACKAGE / "py.typed", build_library(Path(scratch))]
        return write_wheel(wheel_directory, {f"matrixgame/{path.name}": path.read_bytes() for path in paths})


def build_editable(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    build_library(PACKAGE)
    return write_wheel(wheel_directory, {"matrixgame.pth": os.fsencode(PACKAGE.parent) + b"\n"})


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    tracked = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    path, info = Path(sdist_directory, f"{STEM}.tar.gz"), tarfile.TarInfo(f"{STEM}/PKG-INFO")
    with tarfile.open(path, "w:gz") as archive:
        for name in map(os.fsdecode, tracked.split(b"\0")[:-1]):
            archive.add(ROOT / name, f"{STEM}/{name}")
        info.size = len(metadata())
        archive.addfile(info, io.BytesIO(metadata()))
    return path.name


if __name__ == "__main__":
    build_library(PACKAGE)
