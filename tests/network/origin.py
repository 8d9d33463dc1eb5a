#!/usr/bin/python3 -IS
"""origin.py ADDRESS CERTIFICATE_STEM: a server that shows what reached it, byte for byte.

It speaks HTTP/1.1 on port 80, the same in TLS on 443, and the small protocols of `PORTS`. Standard output
gets "connection PORT" for each connection, and the head of each request. Whatever is described as
waiting goes on once the test has created /srv/go.
"""

import gzip
import io
import os
import socket
import ssl
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from urllib.parse import unquote

ADDRESS, STEM = sys.argv[1:]
TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
TLS.load_cert_chain(f"{STEM}.pem", f"{STEM}.key")


def log(text: str) -> None:
    os.write(1, text.encode("latin-1") + b"\n")


def wait_for_test() -> None:
    while not os.path.exists("/srv/go"):
        time.sleep(0.01)


def reset(peer: socket.socket) -> None:
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    os.close(peer.detach())


def chunk(data: bytes) -> bytes:
    return b"%x\r\n%b\r\n" % (len(data), data)


class Exchange:
    """One request and its reply. The last segment of the path picks a `reply_*` method."""

    def __init__(self, peer: socket.socket, stream: io.BufferedReader, head: str) -> None:
        self.peer, self.stream, self.head = peer, stream, head
        first, *lines = head.rstrip("\r\n").split("\r\n")
        self.method, target, _ = first.split(" ")
        self.path, _, self.query = target.partition("?")
        self.headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        self.trailers = b""
        self.token = self.headers.get("authorization", "").encode()

    def answer(self) -> None:
        if ".git/" in self.path:
            self.run_git()
        else:
            getattr(self, "reply_" + self.path.rpartition("/")[2], self.reply_mirror)()

    def read(self, size: int) -> Iterator[bytes]:
        while size:
            piece = self.stream.read(min(size, 1 << 20))
            if not piece:
                raise EOFError
            size -= len(piece)
            yield piece

    def body(self) -> Iterator[bytes]:
        if self.headers.get("expect") == "100-continue":
            self.peer.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
        if "transfer-encoding" not in self.headers:
            yield from self.read(int(self.headers.get("content-length", 0)))
            return
        while size := int(self.stream.readline().partition(b";")[0], 16):
            yield from self.read(size)
            self.stream.readline()
        while (line := self.stream.readline()).strip():
            self.trailers += line

    def send_head(self, *lines: str, status: str = "200 OK") -> None:
        self.peer.sendall("\r\n".join([f"HTTP/1.1 {status}", *lines, "", ""]).encode())

    def send(self, body: bytes, *lines: str, status: str = "200 OK") -> None:
        self.send_head(f"Content-Length: {len(body)}", *lines, status=status)
        if self.method != "HEAD":
            self.peer.sendall(body)

    def reply_mirror(self) -> None:
        self.send(self.head.encode("latin-1") + b"".join(self.body()) + self.trailers)

    def reply_count(self) -> None:
        self.send(b"%d" % sum(map(len, self.body())))

    def reply_decline(self) -> None:
        self.send(b"", "Connection: close", status="413 Content Too Large")
        raise EOFError

    def reply_unmodified(self) -> None:
        self.send_head("Content-Length: 5", status="304 Not Modified")

    def reply_trailers(self) -> None:
        self.send_head("Transfer-Encoding: chunked", "Trailer: X-Sum")
        self.peer.sendall(chunk(b"one") + chunk(b"two") + b"0\r\nX-Sum: 6\r\n\r\n")

    def reply_events(self) -> None:
        self.send_head("Content-Type: text/event-stream", "Transfer-Encoding: chunked")
        self.peer.sendall(chunk(b"data: first\n\n"))
        wait_for_test()
        self.peer.sendall(chunk(b"data: second\n\n") + chunk(b""))

    def reply_cut(self) -> None:
        """With no length, only the way the connection ends tells that this body is incomplete."""
        self.send_head("Connection: close")
        self.peer.sendall(b"the first half\n")
        wait_for_test()
        reset(self.peer)

    def reply_slam(self) -> None:
        self.peer.sendall(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 6\r\n\r\nwhole\n")
        reset(self.peer)
        raise EOFError

    def reply_goodbye(self) -> None:
        """Ends a connection that the client believes is kept alive."""
        self.send(b"goodbye\n")
        raise EOFError

    def reply_nothing(self) -> None:
        raise EOFError

    def reply_reflect(self) -> None:
        self.send(b"<" + self.token + b">", f"X-Seen: {self.token.decode()}")

    def reply_reflect_slowly(self) -> None:
        self.send_head("Transfer-Encoding: chunked")
        for byte in b"<" + self.token + b">":
            self.peer.sendall(chunk(bytes([byte])))
            time.sleep(0.001)
        self.peer.sendall(b"0\r\nX-Seen: " + self.token + b"\r\n\r\n")

    def reply_reflect_packed(self) -> None:
        if "gzip" in self.headers.get("accept-encoding", "") or self.query == "unasked":
            self.send(gzip.compress(b"<" + self.token + b">"), "Content-Encoding: gzip")
        else:
            self.reply_reflect()

    def reply_reflect_in_frames(self) -> None:
        """One WebSocket message in two fragments."""
        self.send_head("Upgrade: websocket", "Connection: Upgrade", status="101 Switching Protocols")
        first, second = b"<" + self.token[:-5], self.token[-5:] + b">"
        self.peer.sendall(bytes([0x01, len(first)]) + first + bytes([0x80, len(second)]) + second)
        self.headers["connection"] = "close"

    def run_git(self) -> None:
        variables = {
            "GIT_PROJECT_ROOT": "/srv/git",
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "anyone",  # Lets everyone push.
            "REQUEST_METHOD": self.method,
            "PATH_INFO": unquote(self.path),
            "QUERY_STRING": self.query,
            "CONTENT_TYPE": self.headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("content-encoding", ""),
            "HTTP_GIT_PROTOCOL": self.headers.get("git-protocol", ""),
        }
        output = subprocess.check_output(["git", "http-backend"], input=b"".join(self.body()), env=variables,
                                         user="tester")
        head, _, body = output.partition(b"\r\n\r\n")
        self.send(body, *(line for line in head.decode().split("\r\n") if line.startswith("Content-Type")))


def speak_http(peer: socket.socket) -> None:
    with peer, peer.makefile("rb") as stream:
        while True:
            head = b""
            while not head.endswith(b"\r\n\r\n"):
                if not (line := stream.readline()):
                    return
                head += line
            log(head.decode("latin-1"))
            exchange = Exchange(peer, stream, head.decode("latin-1"))
            exchange.answer()
            if exchange.headers.get("connection") == "close":
                break
        if isinstance(peer, ssl.SSLSocket):
            peer.unwrap()


def speak_https(peer: socket.socket) -> None:
    speak_http(TLS.wrap_socket(peer, server_side=True))


def greet_and_echo(peer: socket.socket) -> None:
    peer.sendall(b"welcome\n")
    while data := peer.recv(1 << 16):
        peer.sendall(data)


def count_input(peer: socket.socket) -> int:
    total = 0
    while data := peer.recv(1 << 16):
        total += len(data)
        time.sleep(0.001)  # Slower than the sender, so that a backlog is under way when that exits.
    log(f"received {total} bytes")
    return total


def answer_after_input(peer: socket.socket) -> None:
    peer.sendall(b"x" * count_input(peer))


def end_before_input(peer: socket.socket) -> None:
    peer.shutdown(socket.SHUT_WR)
    count_input(peer)


def send_half_and_reset(peer: socket.socket) -> None:
    peer.sendall(b"the first half\n")
    wait_for_test()
    reset(peer)


PORTS: dict[int, Callable[[socket.socket], object]] = {
    7001: greet_and_echo,
    7002: count_input,
    7003: answer_after_input,
    7004: end_before_input,
    7005: send_half_and_reset,
    443: speak_https,
    80: speak_http,  # Last, since the test waits for this one.
}


def serve(peer: socket.socket, port: int) -> None:
    log(f"connection {port}")
    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    try:
        with peer:
            PORTS[port](peer)
    except (OSError, EOFError, ValueError) as error:
        log(f"ended by {type(error).__name__}")


def accept(listener: socket.socket, port: int) -> None:
    while True:
        threading.Thread(target=serve, args=(listener.accept()[0], port)).start()


def relay_dns_after_waiting(listener: socket.socket) -> None:
    upstream = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    while True:
        query, client = listener.recvfrom(4096)
        log("datagram")
        wait_for_test()
        upstream.sendto(query, ("203.0.113.53", 53))
        listener.sendto(upstream.recv(4096), client)


def main() -> None:
    family = socket.AF_INET6 if ":" in ADDRESS else socket.AF_INET
    datagrams = socket.socket(family, socket.SOCK_DGRAM)
    datagrams.bind((ADDRESS, 5353))
    for port in PORTS:
        listener = socket.create_server((ADDRESS, port), family=family, backlog=1024)
        threading.Thread(target=accept, args=(listener, port)).start()
    relay_dns_after_waiting(datagrams)


main()
