"""The groups of measurements, in the order of the table. A group's docstring is its line in --help."""

from ..sampling import Group
from . import bridge, commands, containers, install, network, sessions, startup

GROUPS: dict[str, Group] = {group.__name__: group for group in (
    startup.start, network.download, network.upload, network.connections, network.requests, network.inspection,
    network.dns, install.npm, sessions.sessions, bridge.tools, commands.commands, network.forwarding, containers.docker,
    commands.build)}

DEFAULT_GROUPS = [name for name in GROUPS if name != "build"]
