"""The half that runs in the private network: inside quick|full GROUP... It prints each row as a line of JSON."""

import os
import pwd
import shutil
import signal
import subprocess
import sys
import time
from contextlib import chdir

from .groups import GROUPS
from .places import HOME, NODE, SINK_ADDRESS, TOOLS
from .processes import Failure, run, wait_for_port
from .sampling import Effort


def set_up_as_root() -> None:
    run(["mount", "-t", "tmpfs", "bench", "/dev/shm"])  # Squid would leave files in the machine's.
    subprocess.Popen(["on-internet", sys.executable, "-B", "-m", "benchmarks.sink"], stdout=subprocess.DEVNULL)
    wait_for_port(80, SINK_ADDRESS)


def become_ordinary_user() -> None:
    """Root stays as the saved user, for `as_root`. No program that we start inherits it."""
    user = pwd.getpwnam("tester")
    os.chown(HOME, user.pw_uid, user.pw_gid)
    os.setgroups([])
    os.setgid(user.pw_gid)
    os.setresuid(user.pw_uid, user.pw_uid, 0)
    os.environ.update(USER=user.pw_name, XDG_RUNTIME_DIR=f"/run/user/{user.pw_uid}")
    del os.environ["PYTHONPATH"]


def give_up(_signal: int, _frame: object) -> None:
    raise Failure("it seems to hang")


def run_group(name: str, effort: Effort) -> bool:
    """Each group gets a new project as its current folder, and leaves the environment as it found it."""
    project = HOME / name
    project.mkdir()
    for script in "load", "load.lua":  # A sandbox sees the project, not the checkout.
        shutil.copy(TOOLS / "benchmarks" / script, project)
    environment = dict(os.environ)
    start = time.monotonic()
    signal.alarm(1800 if name == "build" else 300)
    try:
        with chdir(project):
            for row in GROUPS[name](effort):
                print(row.to_json(), flush=True)
    except Failure as failure:
        print(f"{name}: FAILED: {failure}", file=sys.stderr)
        return False
    finally:
        signal.alarm(0)
        os.environ.clear()
        os.environ.update(environment)
        shutil.rmtree(project)
    print(f"{name}: {time.monotonic() - start:.0f} s", file=sys.stderr)
    return True


def main(mode: str, *groups: str) -> int:
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # On a terminal, a sandbox would set up a pty.
    signal.signal(signal.SIGALRM, give_up)
    set_up_as_root()
    become_ordinary_user()
    if not os.access(NODE / "bin/node", os.X_OK):
        sys.exit(f"tools/bench: an ordinary user cannot run {NODE}/bin/node; set DEVS_SANDBOX_TOOLS to a public folder")
    succeeded = [run_group(name, Effort(quick=mode == "quick")) for name in groups]
    return 0 if all(succeeded) else 1


sys.exit(main(*sys.argv[1:]))
