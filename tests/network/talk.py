#!/usr/bin/python3 -IS
"""Sends standard input to a server as it is, and prints the reply until the connection ends.

Exits with 0 after a clean end. Otherwise it exits with 1 and names the error on standard error.
"""

import argparse
import contextlib
import os
import socket
import sys
from urllib.parse import urlsplit


def open_tunnel(peer: socket.socket, authority: str) -> None:
    peer.sendall(f"CONNECT {authority} HTTP/1.1\r\nHost: {authority}\r\n\r\n".encode())
    head = b""
    while not head.endswith(b"\r\n\r\n") and (byte := peer.recv(1)):
        head += byte
    if not head.startswith(b"HTTP/1.1 200"):
        sys.exit(f"no tunnel: {head!r}")


def start_tls(peer: socket.socket, name: str) -> socket.socket:
    import ssl  # Only here, since loading it doubles the time this program takes.

    context = ssl.create_default_context(cafile=os.environ.get("SSL_CERT_FILE"))
    return context.wrap_socket(peer, server_hostname=name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", help='HOST:PORT, or "proxy" for the one in DEVS_SANDBOX_PROXY')
    parser.add_argument("--connect", metavar="HOST:PORT", help="ask for a tunnel first")
    parser.add_argument("--tls", metavar="SERVER_NAME")
    parser.add_argument("--half-close", action="store_true", help="end our direction after the input")
    options = parser.parse_args()

    url = urlsplit(os.environ["DEVS_SANDBOX_PROXY"] if options.server == "proxy" else "//" + options.server)
    peer = socket.create_connection((url.hostname, url.port or 80))
    if options.connect:
        open_tunnel(peer, options.connect)
    if options.tls:
        peer = start_tls(peer, options.tls)
    if data := sys.stdin.buffer.read():
        # A server may answer and leave before it has read everything.
        with contextlib.suppress(BrokenPipeError):
            peer.sendall(data)
    if options.half_close:
        with contextlib.suppress(OSError):
            peer.shutdown(socket.SHUT_WR)
    while data := peer.recv(1 << 16):
        sys.stdout.buffer.write(data)
        sys.stdout.flush()


try:
    main()
except OSError as error:
    sys.exit(f"{type(error).__name__}: {error}")
