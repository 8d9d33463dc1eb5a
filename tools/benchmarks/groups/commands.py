"""The other commands, on a usual input and a very large one, and the build."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from ..clients import CURL
from ..places import TOOLS
from ..processes import Command, run
from ..results import US, Row, Target
from ..routes import sandbox
from ..sampling import Effort


def write_policy(rules: int) -> None:
    allow = [f"{'*.' * (index % 2)}host{index}.example.com" for index in range(rules)]
    Path("policy.toml").write_text(f"[network]\nallow = {json.dumps(allow, indent=2)}\n")


def write_log(events: int) -> None:
    """Repeats the events of a real fetch, for up to a thousand hosts."""
    log = Path("audit.jsonl")
    log.unlink(missing_ok=True)
    run([*sandbox("--allow", "host0.example.com", "--audit-log", str(log)), *CURL, "http://host0.example.com/hello"])
    first, *fetch, last = log.read_text().splitlines(keepends=True)
    with log.open("w") as file:
        file.write(first)
        file.writelines(fetch[index % len(fetch)].replace("host0.", f"host{index // len(fetch) % 1000}.")
                        for index in range(events - 2))
        file.write(last)


def commands(effort: Effort) -> Iterator[Row]:
    """`policy`, `report` and `learn`"""
    def timed(work: str, command: Command, expect: str = "") -> Row:
        return Row(work, "ms", effort.medians({US: effort.milliseconds(command, expect, repeats=1)}, rounds=3))

    policy = ["--policy", "policy.toml"]
    for rules in 100, effort.size(100_000):
        write_policy(rules)
        host = f"host{rules - 2}.example.com"
        yield timed(f"`policy show`, {rules:,} rules", [US, "policy", "show", *policy], host)
        yield timed(f"`policy explain`, {rules:,} rules", [US, "policy", "explain", *policy, host], "allowed")
        yield timed(f"`run -- true`, {rules:,} rules", [*sandbox(*policy), "true"])

    for events in 1_000, effort.size(1_000_000):
        write_log(events)
        yield timed(f"`report`, {events:,} events", [US, "report", "audit.jsonl"], "host0.example.com")

    for hosts in 10, effort.size(1_000):
        yield timed(f"`learn`, curl fetching from {hosts:,} hosts",
                    [US, "learn", "--", *CURL, "--output", "/dev/null", f"http://host[1-{hosts}].example.com/hello"],
                    "example.com")


def build(_effort: Effort) -> Iterator[Row]:
    """a clean release build on two cores; it takes minutes, so it runs only when named"""
    os.environ["CCACHE_DISABLE"] = "1"
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    steps = [["meson", "setup", "build", str(TOOLS.parent)], ["meson", "compile", "-C", "build", "--jobs", "2"]]
    milliseconds = sum(run(["taskset", "--cpu-list", cores, *step], patience=1500).milliseconds for step in steps)
    run(["build/src/devs-sandbox", "--version"], expect=US)
    yield Row("Clean build on two cores", "s", {US: milliseconds / 1000}, [Target(plus=300)])
