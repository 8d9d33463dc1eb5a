"""Figures, their targets, and the table that shows them."""

import json
from dataclasses import asdict, dataclass, field

US = "devs-sandbox"


@dataclass(frozen=True)
class Target:
    """Our figure must be as good as `times` the peer's, `plus` a constant. With no peer, the constant is all."""
    peer: str = ""
    times: float = 1
    plus: float = 0


@dataclass(frozen=True)
class Row:
    work: str
    unit: str
    figures: dict[str, float]
    targets: list[Target] = field(default_factory=list)
    charted: bool = False

    @property
    def is_rate(self) -> bool:
        """More is better for a rate, less for anything else."""
        return self.unit.endswith("/s")

    def meets(self, target: Target) -> bool:
        bound = target.plus + (target.times * self.figures[target.peer] if target.peer else 0)
        return self.figures[US] >= bound if self.is_rate else self.figures[US] <= bound

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @staticmethod
    def from_json(line: str) -> "Row":
        fields = json.loads(line)
        return Row(**fields | {"targets": [Target(**target) for target in fields["targets"]]})


def number(value: float) -> str:
    """Three significant digits, never an exponent."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:f}".rstrip("0").rstrip(".")


def quantity(value: float, unit: str) -> str:
    return number(value) + (unit if unit.startswith("/") else f" {unit}")


def verdict_cells(row: Row, peer: str) -> list[str]:
    target = next((target for target in row.targets if target.peer == peer), None)
    if not target:
        return ["", ""]
    if not peer:
        bound = quantity(target.plus, row.unit)
    elif target.plus:
        bound = f"{quantity(target.plus, row.unit)} more"
    else:
        bound = f"{number(target.times)}×"
    return [f"{'≥' if row.is_rate else '≤'} {bound}", "yes" if row.meets(target) else "**no**"]


def peer_cells(row: Row, peer: str) -> list[str]:
    if not peer:
        return ["", "", ""]
    return [peer, quantity(row.figures[peer], row.unit), f"{number(row.figures[US] / row.figures[peer])}×"]


def table(rows: list[Row]) -> str:
    """One line for each peer of each row."""
    lines = [["Work", US, "Peer", "Its figure", "Ours ÷ its", "Target", "Met"]]
    for row in rows:
        peers = [name for name in row.figures if name != US]
        if not peers or any(not target.peer for target in row.targets):
            peers.insert(0, "")
        ours = [row.work, quantity(row.figures[US], row.unit)]
        for peer in peers:
            lines.append(ours + peer_cells(row, peer) + verdict_cells(row, peer))
            ours = ["", ""]
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    text = "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)
    verdicts = [row.meets(target) for row in rows for target in row.targets]
    return f"{text}\n\n{sum(verdicts)} of {len(verdicts)} targets met."
