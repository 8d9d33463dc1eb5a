"""What long-lived sandboxes cost."""

import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from ..clients import CURL
from ..places import SITE
from ..processes import as_root, background, product_processes, read_line, require, run
from ..results import US, Row, Target
from ..routes import BWRAP, sandbox
from ..sampling import Effort

FETCH = [*CURL, f"http://{SITE}/hello"]
SESSIONS = 200
IDLE_SECONDS = 2


def megabytes(measure: str, sandboxes: int) -> float:
    """Rss or Pss of a sandbox's supervisor and init together."""
    with as_root():
        reports = [(process / "smaps_rollup").read_text() for process in product_processes()]
    require(len(reports) >= 2 * sandboxes, f"found {len(reports)} processes for {sandboxes} sandboxes")
    return sum(map(int, re.findall(rf"^{measure}: +(\d+) kB", "".join(reports), re.MULTILINE))) * 1024 / 1e6 / sandboxes


def processor_milliseconds() -> float:
    with as_root():
        return sum(int(thread.read_text().split()[0])
                   for process in product_processes() for thread in process.glob("task/*/schedstat")) / 1e6


def idle_memory() -> float:
    with background([*sandbox("--allow", SITE), "sh", "-c", '"$@" && exec cat', "sh", *FETCH]) as process:
        require(read_line(process) == b"hello\n", "the fetch before going idle failed")
        return megabytes("Rss", 1)


@contextmanager
def session(name: str) -> Iterator[None]:
    run([US, "start", name, "--allow", SITE])
    try:
        yield
    finally:
        run([US, "stop", name])


def sessions(effort: Effort) -> Iterator[Row]:
    """idle memory, `exec`, and 200 sessions at once"""
    yield Row("Resident memory, idle", "MB", effort.medians({US: idle_memory}), [Target(plus=15)])

    with session("one"):
        yield Row("`exec NAME -- true`", "ms", effort.medians({
            US: effort.milliseconds([US, "exec", "one", "--", "true"]),
            "bubblewrap": effort.milliseconds([*BWRAP, "true"])}), [Target("bubblewrap")])
        arguments = [f"src/file-{index}.js" for index in range(5000)]
        yield Row("`exec NAME -- true`, 5,000 arguments", "ms", effort.medians({
            US: effort.milliseconds([US, "exec", "one", "--", "true", *arguments]),
            "bubblewrap": effort.milliseconds([*BWRAP, "true", *arguments])}))

    names = [f"session-{index}" for index in range(SESSIONS)]
    with ExitStack() as running:
        for name in names:
            running.enter_context(session(name))
        with ThreadPoolExecutor(SESSIONS) as pool:
            list(pool.map(lambda name: run([US, "exec", name, "--", *FETCH], "hello"), names))
        work = f"{SESSIONS} sessions that have each fetched"
        yield Row(f"{work}: proportional memory of one", "MB", {US: megabytes("Pss", SESSIONS)}, [Target(plus=5)])
        yield Row(f"`list`, {SESSIONS} sessions", "ms",
                  effort.medians({US: effort.milliseconds([US, "list"], names[-1], repeats=1)}))

        time.sleep(IDLE_SECONDS)  # For the audit logs to be written out.
        before = processor_milliseconds()
        time.sleep(IDLE_SECONDS)
        yield Row(f"{SESSIONS} idle sessions: processor time in {IDLE_SECONDS} s", "ms",
                  {US: processor_milliseconds() - before}, [Target(plus=0)])
