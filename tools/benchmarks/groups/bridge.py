"""Tool calls over MCP's standard input and output."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..places import NODE, NODE_PROGRAMS
from ..processes import Failure, background, read_line
from ..results import US, Row, Target
from ..sampling import Effort

PEER = "server-filesystem"


class Client:
    def __init__(self, server: "subprocess.Popen[bytes]") -> None:
        self.server = server
        self.last_id = 0
        self.request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {},
                                    "clientInfo": {"name": "bench", "version": "1"}}, expect="serverInfo")
        self.send({"method": "notifications/initialized"})

    def send(self, message: dict[str, object]) -> None:
        assert self.server.stdin
        try:
            os.write(self.server.stdin.fileno(), json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        except BrokenPipeError:
            raise Failure("the server has exited") from None

    def request(self, method: str, params: dict[str, object], expect: str) -> None:
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": params})
        line = read_line(self.server).decode()
        reply = json.loads(line or "{}")
        if reply.get("id") != self.last_id or "result" not in reply or reply["result"].get("isError") \
                or expect not in line:
            raise Failure(f"{method} was answered with {line[:500]!r}")

    def call_rate(self, count: int, tool: str, arguments: dict[str, str], expect: str) -> float:
        """Calls a second, one at a time, as an agent makes them."""
        start = time.perf_counter()
        for _ in range(count):
            self.request("tools/call", {"name": tool, "arguments": arguments}, expect)
        return count / (time.perf_counter() - start)


def tools(effort: Effort) -> Iterator[Row]:
    """tool calls through `devs-sandbox mcp`"""
    with background([US, "mcp"]) as our_server, \
            background([f"{NODE}/bin/node", f"{NODE_PROGRAMS}/mcp-server-filesystem", "."]) as peer_server:
        ours, peer = Client(our_server), Client(peer_server)

        yield Row("`shell_exec` of `true`", "ms", effort.medians({
            US: lambda: 1000 / ours.call_rate(effort.size(200), "shell_exec", {"command": "true"}, '"exitCode":0')}),
            [Target(plus=3)])

        for kilobytes, count in (4, 1000), (40, 300):
            file = Path("file.txt").absolute()
            file.write_text("A line of forty bytes, with its newline\n" * (25 * kilobytes) + "The end")
            reading = {"path": str(file)}
            yield Row(f"`read_file`, {kilobytes} kB", "/s", effort.medians({
                US: partial(ours.call_rate, effort.size(count), "read_file", reading, "The end"),
                PEER: partial(peer.call_rate, effort.size(count), "read_text_file", reading, "The end")}),
                [Target(PEER, 2)])
