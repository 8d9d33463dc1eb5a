"""The ways out that are compared: ours, each peer's, and none at all."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from .places import HOME, NODE, NODE_PROGRAMS, SINK, SINK_ADDRESS, SITE, SITE_ADDRESS, TOOLS
from .processes import Command, background, wait_for_port
from .results import US

DIRECT = "no sandbox"
BWRAP = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
PASTA = ["pasta", "--config-net", "--quiet", "--"]
SQUID_URL = "http://127.0.0.1:3128"


@dataclass(frozen=True)
class Route:
    prefix: Command  # Runs the command that follows it. Where there is an explicit proxy, $http_proxy names it.
    tunnel: Command = field(default_factory=list)  # The options that make curl use an opaque tunnel.
    warms_up: bool = False  # It has a JIT compiler, so it gets a longer run, after one that is not counted.


def sandbox(*options: str) -> Command:
    return [US, "run", *options, "--"]


def srt(inspect: bool = False) -> Route:
    network: dict[str, object] = {"allowedDomains": [SITE, SINK, SITE_ADDRESS, SINK_ADDRESS], "deniedDomains": []}
    if inspect:
        network["tlsTerminate"] = {}
    folder = HOME / ".srt"
    folder.mkdir(exist_ok=True)
    settings = folder / ("inspect.json" if inspect else "plain.json")
    settings.write_text(json.dumps({
        "network": network, "filesystem": {"denyRead": [], "allowWrite": [str(Path.cwd())], "denyWrite": []}}))
    program = ["env", f"TMPDIR={folder}", f"{NODE}/bin/node", f"{NODE_PROGRAMS}/srt"]
    return Route([*program, "--settings", str(settings), "--"], ["--proxytunnel"], warms_up=True)


@contextmanager
def squid() -> Iterator[Route]:
    with background(["squid", "-N", "-f", f"{TOOLS}/benchmarks/squid.conf"]):
        wait_for_port(3128)
        yield Route(["env", f"http_proxy={SQUID_URL}", f"https_proxy={SQUID_URL}"], ["--proxytunnel"])


@contextmanager
def haproxy() -> Iterator[Route]:
    """It has no CONNECT, so each tunnel is a port of its own."""
    ports = {f"{SITE_ADDRESS}:8080": 8010, f"{SINK_ADDRESS}:8080": 8020, f"{SITE}:443": 8443}
    with background(["haproxy", "-db", "-f", f"{TOOLS}/benchmarks/haproxy.cfg"]):
        wait_for_port(8443)
        yield Route(["env", "http_proxy=http://127.0.0.1:8000"],
                    ["--noproxy", "*", *(word for server, port in ports.items()
                                         for word in ("--connect-to", f"{server}:127.0.0.1:{port}"))])


@contextmanager
def all_routes() -> Iterator[dict[str, Route]]:
    # An address rule passes any protocol, so port 8080 gets the relay that TLS gets, without the cost of a cipher.
    rules = [SITE, SINK, f"{SITE_ADDRESS}:8080", f"{SINK_ADDRESS}:8080"]
    with haproxy() as through_haproxy, squid() as through_squid:
        yield {US: Route(sandbox(*(f"--allow={rule}" for rule in rules))),
               DIRECT: Route([]),
               "HAProxy": through_haproxy,
               "Squid": through_squid,
               "pasta": Route(PASTA),
               "srt": srt()}
