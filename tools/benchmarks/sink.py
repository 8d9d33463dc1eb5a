"""Takes uploads, throws them away and answers with their size. nginx stores them, which is slower than any proxy."""

import contextlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .places import SINK_ADDRESS


class Sink(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    rbufsize = 0  # The body is read from the socket itself.

    def handle(self) -> None:
        with contextlib.suppress(ConnectionResetError):  # A proxy may end an idle connection this way.
            super().handle()

    def do_PUT(self) -> None:
        expected, received = int(self.headers["Content-Length"]), 0
        buffer = bytearray(1 << 20)
        # MSG_TRUNC makes the kernel drop the bytes without copying them.
        while received < expected and (count := self.connection.recv_into(buffer, 0, socket.MSG_TRUNC)):
            received += count
        self.send_response_only(204)
        self.send_header("Received-Bytes", str(received))
        self.end_headers()


for port in 8080, 80:
    threading.Thread(target=ThreadingHTTPServer((SINK_ADDRESS, port), Sink).serve_forever).start()
