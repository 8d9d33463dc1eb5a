"""Real clients as measurements. Each times itself, so the start of a sandbox is not counted."""

import json
from pathlib import Path

from .processes import Command, require, run
from .routes import Route

CURL = ["curl", "--silent", "--show-error", "--fail", "--http1.1"]
SMALL = 1024  # The size of nginx's /small.


def transfer(route: Route, request: Command, size: int, counter: str) -> float:
    """Gigabytes a second once connected. `counter` is curl's variable for the bytes that arrived."""
    curl = [*route.prefix, *CURL, *request, "--output", "/dev/null"]
    output = run([*curl, "--write-out", f"%{{time_pretransfer}} %{{time_total}} {counter}"]).output
    start, end, arrived = output.split(" ")
    require(arrived == str(size), f"{arrived or 'none'} of {size} bytes arrived with {' '.join(curl)}")
    return size / (float(end) - float(start)) / 1e9


def download(route: Route, options: Command, origin: str, size: int) -> float:
    return transfer(route, [*options, "--range", f"0-{size - 1}", f"{origin}/big"], size, "%{size_download}")


def upload(route: Route, options: Command, origin: str, size: int) -> float:
    with Path("upload").open("wb") as file:
        file.truncate(size)
    return transfer(route, [*options, "--header", "Expect:", "--upload-file", "upload", f"{origin}/"],
                    size, "%header{received-bytes}")


def request_rate(route: Route, origin: str, reconnect: bool = False) -> float:
    """Requests a second for /small, 32 at a time."""
    load = [*route.prefix, "./load", "2 2" if route.warms_up else "1", f"{origin}/small"]
    output = run([*load, *(["--header", "Connection: close"] if reconnect else [])], expect='"errors"').output
    totals: dict[str, int] = json.loads(output.splitlines()[-1])
    require(totals["errors"] == 0 and totals["bytes"] > totals["requests"] * SMALL > 0,
            f"requests failed with {' '.join(load)}\n{output}")
    return totals["requests"] / totals["microseconds"] * 1e6
