"""In a sandbox: two clients stall in large messages, and this prints what becomes of others. crowd.py http|relay"""
import os
import socket
import sys

PING = b'{"jsonrpc":"2.0","id":1,"method":"ping"}'
LARGE = 15_000_000  # More than the sockets' buffers hold.


def begin(size):
    """A connection, and a ping of that size to send on it."""
    body = PING.rjust(size - 1) + b"\n"
    if sys.argv[1] == "relay":
        client = socket.socket(socket.AF_UNIX)
        client.connect("\0devs-sandbox-mcp".ljust(108, "\0"))
        return client, body
    head = (f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {os.environ['MCP_TOKEN']}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {size}\r\n\r\n")
    return socket.create_connection(("127.0.0.1", int(os.environ["MCP_PORT"]))), head.encode() + body


def finish(client, rest):
    client.settimeout(None)
    client.sendall(rest)
    return "answered" if b'"result":{}' in client.recv(4096) else "refused"


stalled = [begin(LARGE) for _ in range(2)]
for client, message in stalled:
    client.sendall(message[:-1])

third, rest = begin(LARGE)
third.settimeout(1)
try:
    while rest:
        rest = rest[third.send(rest):]
    print("third: read")
except TimeoutError:
    print("third: waits")

print("small:", finish(*begin(100)))
print("first:", finish(stalled[0][0], b"\n"))
print("third:", finish(third, rest))
