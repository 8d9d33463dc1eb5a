"""The Docker target, beside the same engine with no sandbox."""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial

from .. import clients
from ..places import ENGINES, SITE, SITE_ADDRESS, TOOLS
from ..processes import as_root, require, run
from ..results import US, Row
from ..routes import Route, sandbox
from ..sampling import Effort

PEER = "Docker alone"


def start_engine() -> None:
    """It ends with the private network."""
    with as_root():
        started = subprocess.run([TOOLS.parent / "tests/docker/start-engines", ENGINES], user=0, group=0,
                                 stdout=sys.stderr)
    require(started.returncode == 0, "the container engines did not start")
    os.environ["DOCKER_HOST"] = "unix:///run/engines/docker.sock"


def docker(effort: Effort) -> Iterator[Row]:
    """`--docker`: a start, `exec` and downloads"""
    start_engine()
    client = str(ENGINES / "usr/bin/docker")
    yield Row("`run --docker -- true`", "ms", effort.medians({
        US: effort.milliseconds([*sandbox("--docker", "busybox", "--allow", SITE), "true"], repeats=2),
        PEER: effort.milliseconds([client, "run", "--rm", "--network", "none", "busybox", "true"], repeats=2)}, 3))

    run([US, "start", "ours", "--docker", "curl", "--allow", SITE])
    run([client, "run", "--detach", "--name", "alone", "--add-host", f"{SITE}:{SITE_ADDRESS}", "curl", "sleep", "300"])
    try:
        routes = {US: Route([US, "exec", "ours", "--"]), PEER: Route([client, "exec", "alone"])}
        yield Row("`exec` of `true` in a container", "ms", effort.medians({
            name: effort.milliseconds([*route.prefix, "true"], repeats=5) for name, route in routes.items()}, 3))
        for megabytes in 50, effort.size(500):
            yield Row(f"Download of {megabytes} MB in a container", "GB/s", effort.medians({
                name: partial(clients.download, route, [], f"http://{SITE}", megabytes * 10**6)
                for name, route in routes.items()}))
    finally:
        run([US, "stop", "ours"])
        run([client, "rm", "--force", "alone"])
