#!/usr/bin/python3 -IS
"""Both ends of traffic whose every byte is checked. As a program it is the server; client.py imports the rest.

A transfer is named by a number, from which both ends work out its content and what goes wrong with it.
"""

import collections
import contextlib
import hashlib
import http.client
import http.server
import random
import socket
import socketserver
import ssl
import struct
import threading
import time

PATIENCE = 60
RAW_PORT = 7000
PIECE = 50_000
TLS = ssl.create_default_context()
TLS.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF


def host_of(route):
    return f"{'tunnelled' if route == 'raw' else route}.own.example.com"


def connect(route):
    port = {"plain": 80, "raw": RAW_PORT}.get(route, 443)
    peer = socket.create_connection((host_of(route), port), PATIENCE)
    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return TLS.wrap_socket(peer, server_hostname=host_of(route), suppress_ragged_eofs=False) if port == 443 else peer


class Transfer:
    def __init__(self, number):
        dice = random.Random(number)
        self.number = number
        self.framing = dice.choice(["length", "chunks", "close"])
        self.is_upload = self.framing != "close" and dice.random() < 0.4
        self.mishap = dice.choices([None, "pause", "reset"], [8, 1, 1])[0]
        self.content = dice.randbytes(int(2 ** dice.uniform(0, 21)))
        self.mishap_at = dice.randrange(len(self.content))

    def pieces(self, start=0, end=None):
        part = self.content[start:end]
        return (part[at:at + PIECE] for at in range(0, len(part), PIECE))

    def suffer(self):
        if self.mishap == "reset":
            raise ConnectionAbortedError
        if self.mishap == "pause":
            time.sleep(0.1)

    def pieces_with_mishap(self):
        yield from self.pieces(end=self.mishap_at)
        self.suffer()
        yield from self.pieces(start=self.mishap_at)


class Corruption(Exception):
    pass


def check_download(transfer, read):
    """Returns at what looks like a clean end, having checked even the bytes that come before an error."""
    at = 0
    while piece := read(1 << 16):
        if piece != transfer.content[at:at + len(piece)]:
            raise Corruption(f"wrong byte after {at}")
        at += len(piece)
    return at


def fetch_raw(transfer):
    with connect("raw") as peer:
        peer.sendall(b"%d\n" % transfer.number)
        return check_download(transfer, peer.recv)


def exchange(transfer, route, session):
    """Returns the number of bytes moved, where the client has been given no sign of a failure."""
    if route == "raw":
        return fetch_raw(transfer)
    session.sock = session.sock or connect(route)
    if transfer.is_upload:
        body = transfer.pieces() if transfer.framing == "chunks" else transfer.content
        session.request("PUT", f"/{transfer.number}", body)
    else:
        session.request("GET", f"/{transfer.number}")
    with session.getresponse() as reply:
        if reply.status in (502, 504):
            raise ConnectionError(reply.status)
        if reply.status != 200:
            raise Corruption(f"status {reply.status}")
        if transfer.is_upload:
            if reply.read() != hashlib.sha256(transfer.content).digest():
                raise Corruption("the server got other bytes")
            return len(transfer.content)
        size = check_download(transfer, reply.read1)
        if reply.length:
            raise http.client.IncompleteRead(b"")
        return size


class Traffic:
    """Two workers on each route, which rest between transfers."""

    ROUTES = ["plain", "tunnelled", "inspected", "raw"] * 2

    def start(self, seed):
        self.stopping = threading.Event()
        self.tallies = [collections.Counter() for _ in self.ROUTES]
        self.corruptions = []
        self.workers = [
            threading.Thread(target=self.work, args=(route, tally, random.Random(f"{seed} {index}")), daemon=True)
            for index, (route, tally) in enumerate(zip(self.ROUTES, self.tallies))
        ]
        for worker in self.workers:
            worker.start()

    def work(self, route, tally, dice):
        with contextlib.closing(http.client.HTTPConnection(host_of(route))) as session:
            while not self.stopping.wait(dice.uniform(0, 0.2)):
                transfer = Transfer(dice.getrandbits(48))
                try:
                    if (size := exchange(transfer, route, session)) != len(transfer.content):
                        raise Corruption(f"a clean end after {size} of {len(transfer.content)} bytes")
                    tally.update(complete=1, bytes=size)
                except (Corruption, TimeoutError) as error:
                    self.corruptions.append(f"{route} {transfer.number}: {error}")
                    session.close()
                except (OSError, http.client.HTTPException):
                    tally["reset" if transfer.mishap == "reset" else "failed"] += 1
                    session.close()

    def await_progress(self):
        """Until every worker has completed three more transfers."""
        goals = [tally["complete"] + 3 for tally in self.tallies]
        deadline = time.monotonic() + PATIENCE
        while any(tally["complete"] < goal for tally, goal in zip(self.tallies, goals)):
            assert time.monotonic() < deadline, (self.tallies, self.corruptions)
            time.sleep(0.05)

    def stop(self):
        self.stopping.set()
        for worker in self.workers:
            worker.join()
        totals = {key: sum(tally[key] for tally in self.tallies) for key in ["complete", "bytes", "reset", "failed"]}
        return totals | {"corruptions": "; ".join(self.corruptions)}


class RawHandler(socketserver.StreamRequestHandler):
    def handle(self):
        for piece in Transfer(int(self.rfile.readline())).pieces_with_mishap():
            self.wfile.write(piece)


class HttpHandler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def send_head(self, name, value):
        self.send_response_only(200)
        self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        transfer = Transfer(int(self.path[1:]))
        self.send_head(*{
            "length": ("Content-Length", len(transfer.content)),
            "chunks": ("Transfer-Encoding", "chunked"),
            "close": ("Connection", "close"),
        }[transfer.framing])
        for piece in transfer.pieces_with_mishap():
            self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece) if transfer.framing == "chunks" else piece)
        if transfer.framing == "chunks":
            self.wfile.write(b"0\r\n\r\n")

    def do_PUT(self):
        Transfer(int(self.path[1:])).suffer()
        digest = hashlib.sha256(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        if "Transfer-Encoding" in self.headers:
            while size := int(self.rfile.readline(), 16):
                digest.update(self.rfile.read(size))
                self.rfile.readline()
            self.rfile.readline()
        self.send_head("Content-Length", digest.digest_size)
        self.wfile.write(digest.digest())


def serve(peer, handler, tls):
    """Only a transfer that is complete ends without a reset, even where this process is killed."""
    with contextlib.suppress(OSError, ValueError), tls.wrap_socket(peer, server_side=True) if tls else peer as stream:
        handler(stream, ("", 0), None)
        stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 0, 0))
        if tls:
            stream.unwrap()


def accept(listener, *how):
    while True:
        threading.Thread(target=serve, args=(listener.accept()[0], *how)).start()


def main():
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("/srv/server.pem", "/srv/server.key")
    for port, *how in [(RAW_PORT, RawHandler, None), (443, HttpHandler, tls), (80, HttpHandler, None)]:
        listener = socket.create_server(("203.0.113.20", port))
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))  # Connections inherit it.
        threading.Thread(target=accept, args=(listener, *how)).start()


if __name__ == "__main__":
    main()
