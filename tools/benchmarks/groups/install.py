"""The main job, against a registry made of static files."""

import base64
import hashlib
import io
import json
import random
import shutil
import tarfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..places import HOME, WEB_ROOT
from ..processes import Command, require, run
from ..results import US, Row, Target
from ..routes import DIRECT, sandbox
from ..sampling import Effort
from .startup import use_node_from_home

REGISTRY = "https://registry.example.com/npm/"
DIRECT_DEPENDENCIES = 10


def tarball(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def depend_on(indices: range) -> dict[str, str]:
    return {f"package-{index}": "^1.0.0" for index in indices}


def publish(count: int) -> None:
    """Each package is ten files, 40 kB in all, and depends on up to three others."""
    folder = WEB_ROOT / "npm"
    folder.mkdir()
    noise = random.Random(0)
    for index in range(count):
        name, first = f"package-{index}", DIRECT_DEPENDENCIES + 3 * index
        manifest = {"name": name, "version": "1.0.0", "dependencies": depend_on(range(first, min(first + 3, count)))}
        packed = tarball({"package.json": json.dumps(manifest).encode()}
                         | {f"lib/{part}.js": f"// {noise.randbytes(2200).hex()}\n".encode() for part in range(9)})
        dist = {"tarball": f"{REGISTRY}{name}.tgz",
                "integrity": "sha512-" + base64.b64encode(hashlib.sha512(packed).digest()).decode()}
        (folder / f"{name}.tgz").write_bytes(packed)
        (folder / name).write_text(json.dumps(
            {"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {**manifest, "dist": dist}}}))


def cold_install(prefix: Command, count: int) -> float:
    finished = run([*prefix, "npm", "install", "--cache", "cache"])
    installed = len(list(Path("node_modules").glob("package-*/lib/8.js")))
    require(installed == count, f"npm installed {installed} of {count} packages")
    shutil.rmtree("node_modules")
    shutil.rmtree("cache")
    Path("package-lock.json").unlink()
    return finished.milliseconds / 1000


def npm(effort: Effort) -> Iterator[Row]:
    """a cold `npm install` over TLS, with the default preset"""
    count = effort.size(300)
    publish(count)
    use_node_from_home()
    # Static files cannot answer the audit call.
    (HOME / ".npmrc").write_text(f"registry={REGISTRY}\naudit=false\nfund=false\nupdate-notifier=false\n")
    Path("package.json").write_text(json.dumps({"dependencies": depend_on(range(DIRECT_DEPENDENCIES))}))
    run([*sandbox(), "npm", "--version"])  # The first run on a machine asks npm for its registry.
    yield Row(f"Cold `npm install`, {count} packages", "s", effort.medians({
        US: partial(cold_install, sandbox(), count), DIRECT: partial(cold_install, [], count)}), [Target(DIRECT, 1.05)])
    (HOME / ".npmrc").unlink()
