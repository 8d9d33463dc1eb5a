"""Folders and hosts. Those of the private network exist only inside it."""

import os
from pathlib import Path

TOOLS = Path(__file__).resolve().parent.parent
DOWNLOADS = Path(os.environ.get("DEVS_SANDBOX_TOOLS") or "/var/tmp/devs-sandbox-tools").absolute() / "bench"
ENGINES = DOWNLOADS.parent / "docker"
NODE = DOWNLOADS / "conda"
NODE_PROGRAMS = DOWNLOADS / "npm/node_modules/.bin"

HOME = Path("/home/tester")
WEB_ROOT = Path("/run/private-network/www")

SITE, SITE_ADDRESS = "ok.example.com", "203.0.113.10"  # nginx
SINK, SINK_ADDRESS = "own.example.com", "203.0.113.20"  # sink.py
