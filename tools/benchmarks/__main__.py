"""Measures devs-sandbox beside its peers in a private network, and prints a Markdown table of medians."""

import argparse
import os
import platform
import subprocess
import sys
from pathlib import Path

from .chart import chart
from .groups import DEFAULT_GROUPS, GROUPS
from .places import DOWNLOADS, TOOLS
from .results import Row, table


def parse_arguments() -> argparse.Namespace:
    groups = "".join(f"  {name:13}{group.__doc__}\n" for name, group in GROUPS.items())
    parser = argparse.ArgumentParser(
        prog="tools/bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog=f"groups:\n{groups}\nSet DEVS_SANDBOX_BINARY to measure that program and skip the build.\n"
               "The exit status is 1 when a measurement fails, and 0 when a target is merely missed.")
    parser.add_argument("groups", nargs="*", metavar="GROUP", help="what to measure; by default all but build")
    parser.add_argument("--quick", action="store_true", help="one round on small inputs, to see that it all works")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="also draw the main figures as SVG")
    arguments = parser.parse_args()
    for name in arguments.groups:
        if name not in GROUPS:
            parser.error(f"unknown group {name!r}; the groups are {', '.join(GROUPS)}")
    if arguments.chart and (arguments.chart.is_dir() or not os.access(arguments.chart.parent, os.W_OK)):
        parser.error(f"cannot write {arguments.chart}; name a file in a folder that you may write to")
    return arguments


def prepare() -> Path:
    """Returns the program to measure."""
    subprocess.run([TOOLS / "benchmarks/prepare", DOWNLOADS], stdout=sys.stderr, check=True)
    if product := os.environ.get("DEVS_SANDBOX_BINARY"):
        return Path(product).absolute()
    subprocess.run([TOOLS / "build"], stdout=sys.stderr, check=True)
    return TOOLS.parent / "build/src/devs-sandbox"


def measure(product: Path, groups: list[str], quick: bool) -> tuple[list[Row], int]:
    inside = 'PYTHONPATH=$PRIVATE_NETWORK/source/tools exec /usr/bin/python3 -B -m benchmarks.inside "$@"'
    finished = subprocess.run(
        [*(["sudo"] if os.geteuid() else []),
         "env", f"DEVS_SANDBOX_BINARY={product}", f"DEVS_SANDBOX_TOOLS={DOWNLOADS.parent}",
         TOOLS / "private-network", "--root", "--no-logs", "sh", "-c", inside, "sh",
         "quick" if quick else "full", *groups],
        stdout=subprocess.PIPE, text=True)
    return [Row.from_json(line) for line in finished.stdout.splitlines()], finished.returncode


def main() -> int:
    arguments = parse_arguments()
    load = os.getloadavg()[0]
    rows, status = measure(prepare(), arguments.groups or DEFAULT_GROUPS, arguments.quick)
    if rows:
        print(table(rows))
        print(f"\n{len(os.sched_getaffinity(0))} cores, {platform.machine()}, Linux {platform.release()};",
              f"load average {load:.1f} at the start. MB and GB are powers of ten.")
        if arguments.quick:
            print("This was a quick run: its figures are not to be relied on.")
        if arguments.chart:
            arguments.chart.write_text(chart(rows), encoding="utf-8")
    return 1 if status else 0


try:
    sys.exit(main())
except subprocess.CalledProcessError as error:
    sys.exit(f"tools/bench: {error.cmd[0]} failed")
except KeyboardInterrupt:
    sys.exit(130)
