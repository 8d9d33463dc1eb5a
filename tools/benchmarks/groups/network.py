"""The proxy and the resolver under load."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from .. import clients
from ..places import SINK, SINK_ADDRESS, SITE, SITE_ADDRESS
from ..processes import Command, Failure, background, require, run, wait_for_port
from ..results import US, Row, Target
from ..routes import DIRECT, SQUID_URL, Route, all_routes, sandbox, squid, srt
from ..sampling import Effort

TRANSFER_SIZE = 512 << 20
SLOW = {"Squid": 2, "srt": 4}  # These move that much less, or they would take up most of the run.
TRANSFER_TARGETS = [Target("HAProxy", 1.2), Target("Squid", 2), Target("pasta", 2)]


def transfers(effort: Effort, routes: dict[str, Route], client: Callable[[Route, Command, str, int], float],
              origin: str, tunnel: bool = False, rounds: int = 5) -> dict[str, float]:
    size = effort.size(TRANSFER_SIZE)
    return effort.medians({
        name: partial(client, route, route.tunnel if tunnel else [], origin, size // SLOW.get(name, 1))
        for name, route in routes.items()}, rounds)


def download(effort: Effort) -> Iterator[Row]:
    """one download over plain HTTP, a tunnel and HTTPS"""
    with all_routes() as routes:
        measure = partial(transfers, effort, routes, clients.download)
        yield Row("Download, plain HTTP", "GB/s", measure(f"http://{SITE}"), TRANSFER_TARGETS)
        yield Row("Download, tunnel", "GB/s", measure(f"http://{SITE_ADDRESS}:8080", tunnel=True), TRANSFER_TARGETS,
                  charted=True)
        yield Row("Download, HTTPS", "GB/s", measure(f"https://{SITE}", tunnel=True, rounds=3))


def upload(effort: Effort) -> Iterator[Row]:
    """one upload over plain HTTP and a tunnel"""
    with all_routes() as routes:
        del routes["srt"]
        measure = partial(transfers, effort, routes, clients.upload)
        yield Row("Upload, plain HTTP", "GB/s", measure(f"http://{SINK}"), TRANSFER_TARGETS)
        yield Row("Upload, tunnel", "GB/s", measure(f"http://{SINK_ADDRESS}:8080", tunnel=True), TRANSFER_TARGETS)


def request_rates(effort: Effort, routes: dict[str, Route], origin: str, reconnect: bool = False) -> dict[str, float]:
    return effort.medians({
        name: partial(clients.request_rate, route, origin, reconnect) for name, route in routes.items()}, rounds=3)


def connections(effort: Effort) -> Iterator[Row]:
    """new connections a second, with one request on each"""
    with all_routes() as routes:
        yield Row("New connections", "/s", request_rates(effort, routes, f"http://{SITE}", reconnect=True),
                  [Target("Squid", 1.5), Target("srt", 12)], charted=True)


def requests(effort: Effort) -> Iterator[Row]:
    """requests a second on open connections"""
    with all_routes() as routes:
        yield Row("Requests on open connections", "/s", request_rates(effort, routes, f"http://{SITE}"),
                  [Target("HAProxy"), Target("srt", 4)], charted=True)


def inspection(effort: Effort) -> Iterator[Row]:
    """a download and requests a second where the proxy terminates TLS"""
    origin = f"https://{SITE}"
    routes = {US: Route(sandbox("--allow", f"GET {SITE}/*")), DIRECT: Route([]), "srt": srt(inspect=True)}
    for name, route in routes.items():
        chain = run([*route.prefix, *clients.CURL, "--write-out", "%{certs}", f"{origin}/hello"], "Issuer:").output
        require(("private network" in chain) == (name == DIRECT), f"{name}: the wrong party ended TLS")
    yield Row("Download, inspected", "GB/s", transfers(effort, routes, clients.download, origin, rounds=3),
              [Target("srt", 3)], charted=True)
    yield Row("Requests, inspected", "/s", request_rates(effort, routes, origin), [Target("srt", 3)])


def answer_rate(prefix: Command, server: str, port: int) -> float:
    output = run([*prefix, "dnsperf", "-s", server, "-p", str(port), "-d", "names", "-l", "1", "-t", "1"]).output
    found = re.search(r"lost: +0 .*codes: +NOERROR \d+ \(100\.00%\)\n.*per second: +([\d.]+)", output, re.DOTALL)
    if not found:
        raise Failure(f"lookups at {server} failed\n{output[-1000:]}")
    return float(found[1])


def dns(effort: Effort) -> Iterator[Row]:
    """cached DNS answers a second"""
    Path("names").write_text("".join(f"host{index}.example.com A\n" for index in range(100)))
    ours = sandbox("--allow", "*.example.com")
    resolver = run([*ours, "sed", "-n", "s/^nameserver //p", "/etc/resolv.conf"]).output.split()[0]
    with background(["dnsmasq", "--keep-in-foreground", "--conf-file=/dev/null", "--pid-file=", "--port=5353",
                     "--listen-address=127.0.0.1", "--bind-interfaces", "--cache-size=512"]):
        wait_for_port(5353)
        yield Row("Cached DNS answers", "/s", effort.medians({
            US: partial(answer_rate, ours, resolver, 53),
            "dnsmasq": partial(answer_rate, [], "127.0.0.1", 5353)}), [Target("dnsmasq")], charted=True)


def compare_forwarding(effort: Effort, work: str, ends: dict[str, tuple[Route, str]]) -> Iterator[Row]:
    """`ends` holds, for each contender, the client's route and the origin that it calls."""
    for megabytes in 50, effort.size(500):
        yield Row(f"Download of {megabytes} MB, {work}", "GB/s", effort.medians({
            name: partial(clients.download, route, [], origin, megabytes * 10**6)
            for name, (route, origin) in ends.items()}, 3))
    yield Row(f"Requests, {work}", "/s", effort.medians({
        name: partial(clients.request_rate, route, origin) for name, (route, origin) in ends.items()}, 3))


def web_server(port: int) -> Command:
    """An nginx for the current folder."""
    folders = "".join(f"{kind}_temp_path temp;" for kind in ("client_body", "fastcgi", "proxy", "scgi", "uwsgi"))
    Path(f"{port}.conf").write_text(
        f"daemon off; master_process off; pid {port}.pid; events {{}} http {{ {folders} access_log off; sendfile on;"
        f"keepalive_requests 100000000; server {{ listen 127.0.0.1:{port}; root .; }} }}")
    return ["nginx", "-e", "stderr", "-p", str(Path.cwd()), "-c", f"{port}.conf"]


def forwarding(effort: Effort) -> Iterator[Row]:
    """a published port and an upstream proxy"""
    Path("small").write_bytes(bytes(clients.SMALL))
    with Path("big").open("wb") as file:
        file.truncate(TRANSFER_SIZE)
    with background([*sandbox("--publish", "8001"), *web_server(8001)]), background(web_server(8002)):
        # A published port accepts connections before the server behind it does.
        for port in 8001, 8002:
            run([*clients.CURL, "--retry", "5", "--retry-all-errors", f"http://127.0.0.1:{port}/small"])
        yield from compare_forwarding(effort, "published port", {
            US: (Route([]), "http://127.0.0.1:8001"), DIRECT: (Route([]), "http://127.0.0.1:8002")})
    with squid() as through_squid:
        yield from compare_forwarding(effort, "Squid as upstream proxy", {
            US: (Route(sandbox("--allow", SITE, "--upstream-proxy", SQUID_URL)), f"http://{SITE}"),
            "Squid alone": (through_squid, f"http://{SITE}")})
