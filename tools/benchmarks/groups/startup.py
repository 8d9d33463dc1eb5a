"""How long a sandbox takes to start and end."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from ..places import HOME, NODE, SITE
from ..processes import run
from ..results import US, Row, Target
from ..routes import BWRAP, PASTA, sandbox, srt
from ..sampling import Effort


def use_node_from_home() -> None:
    """Puts Node where nvm would, and first on PATH."""
    toolchain = HOME / ".nvm/versions/node/v22"
    if not toolchain.exists():
        shutil.copytree(NODE, toolchain, symlinks=True)
    os.environ["PATH"] = f"{toolchain}/bin:{os.environ['PATH']}"
    run([*sandbox(), "node", "--print", "process.execPath"], expect=str(toolchain))


def commit_files(count: int, in_a_folder: int) -> None:
    shutil.rmtree("src", ignore_errors=True)
    for index in range(count):
        file = Path(f"src/{index // 1000}/{index // in_a_folder}/{index}.js")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    run(["git", "add", "."])
    run(["git", "-c", "user.name=tester", "-c", "user.email=tester@example.com", "-c", "gc.auto=0",
         "commit", "--quiet", "--message", "Add files"])


def start(effort: Effort) -> Iterator[Row]:
    """`run -- true` in a small and a large project, and with TLS inspection"""
    run(["git", "init", "--quiet"])
    ours = effort.milliseconds([*sandbox("--allow", SITE), "true"])
    contenders = {US: ours,
                  "bubblewrap": effort.milliseconds([*BWRAP, "true"]),
                  "pasta": effort.milliseconds([*PASTA, "true"], repeats=3),
                  "srt": effort.milliseconds([*srt().prefix, "true"], repeats=1)}
    targets = [Target("bubblewrap", 2), Target("pasta", 1 / 4), Target("srt", 1 / 25)]
    yield Row("`run -- true`", "ms", effort.medians(contenders), targets, charted=True)

    inspecting = effort.milliseconds([*sandbox("--allow", f"GET {SITE}/*"), "true"])
    yield Row("`run -- true`, with inspection", "ms", effort.medians({US: inspecting, "without it": ours}),
              [Target("without it", plus=5)])

    files = effort.size(50_000)
    use_node_from_home()
    for in_a_folder in 100, 10:
        commit_files(files, in_a_folder)
        yield Row(f"`run -- true`, a toolchain and {files:,} files in {files // in_a_folder:,} folders", "ms",
                  effort.medians(contenders), targets)
