"""Running, timing and watching programs."""

import os
import select
import shlex
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

Command = list[str]
PATIENCE = 60  # Seconds


class Failure(Exception):
    """The work that was being measured did not succeed."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Failure(problem)


@dataclass(frozen=True)
class Finished:
    output: str
    milliseconds: float


def run(command: Command, expect: str = "", patience: float = PATIENCE) -> Finished:
    """The command must exit 0 and print `expect`.

    This avoids `subprocess`, whose pipes and polling would add a good part of the few milliseconds being measured.
    """
    with open(os.memfd_create("output"), "rb") as output, open(os.memfd_create("errors"), "rb") as errors:
        streams = [(os.POSIX_SPAWN_DUP2, output.fileno(), 1), (os.POSIX_SPAWN_DUP2, errors.fileno(), 2)]
        environment = dict(os.environb)
        start = time.perf_counter()
        pid = os.posix_spawnp(command[0], command, environment, file_actions=streams, setsigdef=[signal.SIGPIPE])
        with open(os.pidfd_open(pid), "rb", buffering=0) as process:
            ended = select.select([process], [], [], patience)[0]
            elapsed = time.perf_counter() - start
        if not ended:
            os.kill(pid, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        output.seek(0)
        errors.seek(0)
        printed, complaints = output.read().decode(errors="replace"), errors.read().decode(errors="replace")
    said = f"{printed[-1000:]}{complaints[-1000:]}"
    require(ended, f"{shlex.join(command)} did not end in {patience} s\n{said}")
    require(status == 0, f"{shlex.join(command)} exited {status}\n{said}")
    require(expect in printed, f"{shlex.join(command)} did not print {expect!r}\n{said}")
    return Finished(printed, elapsed * 1000)


@contextmanager
def background(command: Command) -> Iterator["subprocess.Popen[bytes]"]:
    """What the command writes to standard error is shown only if the measurement fails."""
    with tempfile.TemporaryFile() as errors, subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors) as process:
        try:
            yield process
        except Failure as failure:
            errors.seek(0)
            said = errors.read().decode(errors="replace")[-1000:]
            raise Failure(f"{failure}\n{command[0]} said: {said}" if said else failure) from None
        finally:
            process.terminate()


def read_line(process: "subprocess.Popen[bytes]") -> bytes:
    assert process.stdout
    return process.stdout.readline()


def wait_for_port(port: int, address: str = "127.0.0.1") -> None:
    for _ in range(1000):
        with socket.socket() as probe:
            if probe.connect_ex((address, port)) == 0:
                return
        time.sleep(0.01)
    raise Failure(f"nothing listens on {address}:{port}")


def product_processes() -> list[Path]:
    """The /proc folders of every supervisor and init. The private network has a PID namespace of its own."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if (folder / "exe").readlink().name.startswith("devs-sandbox"):
                found.append(folder)
        except (FileNotFoundError, ProcessLookupError):
            continue  # It has just ended.
    return found


@contextmanager
def as_root() -> Iterator[None]:
    """The product's processes are not dumpable, so only root may look at their memory."""
    user = os.geteuid()
    os.seteuid(0)
    try:
        yield
    finally:
        os.seteuid(user)
