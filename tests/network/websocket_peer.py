#!/usr/bin/python3 -I
"""`websocket_peer.py serve` answers each message in capitals; `websocket_peer.py URL` holds a short dialogue."""

import asyncio
import ssl
import sys

from websockets.legacy import client, server


async def shout(peer: server.WebSocketServerProtocol) -> None:
    async for message in peer:
        await peer.send(message.upper())


async def serve() -> None:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("/run/private-network/site.pem", "/run/private-network/site.key")
    async with server.serve(shout, "203.0.113.20", 443, ssl=tls), server.serve(shout, "203.0.113.20", 80):
        await asyncio.Future()


async def converse(url: str) -> None:
    async with client.connect(url, open_timeout=60, compression=None) as peer:
        for message in ("one", "two" * 100_000, "three"):
            await peer.send(message)
            print((await peer.recv())[:5])


asyncio.run(serve() if sys.argv[1] == "serve" else converse(sys.argv[1]))
