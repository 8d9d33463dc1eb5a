#!/usr/bin/python3 -BEsS
"""The sandboxed side of the endurance tests.

Each line of input names a function of this file and its arguments, and is answered by one line.
"""

import contextlib
import json
import socket
import ssl
import struct
import sys
import threading
import time

from mixed import PATIENCE, TLS, Traffic, connect, host_of

held = []  # Pairs of a route and a socket.
traffic = Traffic()


def send_request(peer, host, path, headers=""):
    peer.sendall(f"GET {path} HTTP/1.1\r\nHost: {host}\r\n{headers}\r\n".encode())


def greet(route, peer):
    send_request(peer, host_of(route), "/hello")
    reply = b""
    while not reply.endswith(b"\r\n\r\nhello\n") and (piece := peer.recv(4096)):
        reply += piece
        if not reply.startswith(b"HTTP/1.1 200"):
            break
    if not reply.endswith(b"hello\n"):
        raise ConnectionError(reply)


def visit(route):
    """One request on a new connection."""
    try:
        with connect(route) as peer:
            greet(route, peer)
    except OSError as error:
        return f"refused: {error}"
    return "served"


def hold(route, count):
    """Opens connections and uses each once, until one is refused. Returns how many it opened."""
    for opened in range(count):
        try:
            greet(route, peer := connect(route))
        except OSError as error:
            print(error, file=sys.stderr)
            return opened
        held.append((route, peer))
    return count


def use_held():
    for route, peer in held:
        greet(route, peer)
    return len(held)


def release():
    while held:
        held.pop()[1].close()
    return "released"


def start_download(route, size):
    peer = connect(route)
    send_request(peer, host_of(route), "/big", f"Range: bytes=0-{size - 1}\r\n")
    head = b""
    while not head.endswith(b"\r\n\r\n") and (byte := peer.recv(1)):
        head += byte
    assert head.startswith(b"HTTP/1.1 206"), head
    return peer


def read_body(peer, size):
    buffer = bytearray(1 << 20)
    while size:
        got = peer.recv_into(buffer, min(size, len(buffer)))
        assert got, f"{size} bytes are missing"
        size -= got


def stall(route, count):
    for _ in range(count):
        peer = start_download(route, 1 << 30)
        peer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 128 << 10)  # For the reason that nginx.conf gives.
        held.append((route, peer))
    return count


def resume(size):
    for _, peer in held:
        read_body(peer, size)
    return len(held)


def download(route, size):
    """Returns the microseconds it took."""
    with start_download(route, size) as peer:
        start = time.monotonic()
        read_body(peer, size)
        return round((time.monotonic() - start) * 1e6)


@contextlib.contextmanager
def allowed_traffic():
    """Visits every route for as long as the block runs, and once after it."""
    outcomes, done = [], threading.Event()

    def keep_visiting():
        last = False
        while not last:
            last = done.wait(0.05)
            outcomes.extend(map(visit, ["plain", "tunnelled", "inspected"]))

    visitor = threading.Thread(target=keep_visiting, daemon=True)
    visitor.start()
    yield
    done.set()
    visitor.join()
    assert set(outcomes) == {"served"}, set(outcomes)


def refused_name(number):
    """Each is new, and close to the longest there is."""
    return ".".join([f"n{number}", *["x" * 63] * 3, "example.com"])


def ask_refused_names(first, count):
    """Keeps 50 queries under way, which the socket buffers hold. Returns how many got NXDOMAIN."""
    with open("/etc/resolv.conf") as settings:
        server = next(line.split()[1] for line in settings if line.startswith("nameserver"))
    refused = 0
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as peer:
        peer.settimeout(PATIENCE)
        peer.connect((server, 53))
        for step in range(count + 50):
            if step < count:
                labels = refused_name(first + step).encode().split(b".")
                name = b"".join(bytes([len(label)]) + label for label in labels)
                peer.send(struct.pack("!6H", step & 0xFFFF, 0x100, 1, 0, 0, 0) + name + b"\0\0\1\0\1")
            if step >= 50:
                refused += peer.recv(512)[3] & 15 == 3
    return refused


def flood_lookups(first, count):
    with allowed_traffic():
        return ask_refused_names(first, count)


def flood_requests(count):
    """Names a refused host on a connection to an allowed address. Returns how many got 403."""
    refused = 0
    with allowed_traffic():
        for number in range(count):
            with connect("plain") as peer:
                send_request(peer, refused_name(number), "/hello")
                refused += peer.recv(4096).startswith(b"HTTP/1.1 403")
    return refused


def half_a_hello():
    sent = ssl.MemoryBIO()
    with contextlib.suppress(ssl.SSLWantReadError):
        TLS.wrap_bio(ssl.MemoryBIO(), sent, server_hostname=host_of("tunnelled")).do_handshake()
    return sent.read(sent.pending // 2)


def dawdle(kind, count):
    """Opens connections that send their first bytes slowly, and never all of them."""
    route, port, opening = {
        "hellos": ("tunnelled", 443, half_a_hello()),
        "headers": ("plain", 80, f"GET /hello HTTP/1.1\r\nHost: {host_of('plain')}\r\nX-Slow: {'x' * 20}".encode()),
    }[kind]
    address = socket.gethostbyname(host_of(route))
    peers = []
    for _ in range(count):
        with contextlib.suppress(ConnectionError):  # The proxy is free to drop these.
            peers.append(socket.create_connection((address, port), PATIENCE))
    for piece in [opening[:-10], *(bytes([byte]) for byte in opening[-10:])]:
        for peer in peers:
            with contextlib.suppress(ConnectionError):
                peer.sendall(piece)
    held.extend((route, peer) for peer in peers)
    return count


def flood_openings(kind, count):
    with allowed_traffic():
        return dawdle(kind, count)


def await_drops():
    for _, peer in held:
        peer.settimeout(2 * PATIENCE)
        with contextlib.suppress(ConnectionError):
            while peer.recv(4096):
                pass
    return release()


def start_mix(seed):
    traffic.start(seed)
    return "started"


def await_mix():
    traffic.await_progress()
    return "flowing"


def stop_mix():
    return json.dumps(traffic.stop())


print("ready", flush=True)
for line in sys.stdin:
    function, *words = line.split()
    print(globals()[function](*(int(word) if word.isdigit() else word for word in words)), flush=True)
