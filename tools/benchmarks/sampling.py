"""Takes samples of several contenders in turn, so that a drift in the machine's speed falls on all alike."""

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from statistics import median

from .processes import Command, Failure, run
from .results import US, Row

Sample = Callable[[], float]


def take(name: str, sample: Sample) -> float:
    """A peer gets a second try, since pasta now and then resets a fast upload. We get none."""
    try:
        return sample()
    except Failure as failure:
        if name == US:
            raise
        print(f"{name} is tried again: {failure}", file=sys.stderr)
        return sample()


@dataclass(frozen=True)
class Effort:
    quick: bool

    def size(self, full: int) -> int:
        return max(1, full // 10) if self.quick else full

    def medians(self, contenders: Mapping[str, Sample], rounds: int = 5) -> dict[str, float]:
        samples: dict[str, list[float]] = {name: [] for name in contenders}
        order = list(contenders)
        for _ in range(1 if self.quick else rounds):
            for name in order:
                samples[name].append(take(name, contenders[name]))
            order.append(order.pop(0))
        return {name: median(values) for name, values in samples.items()}

    def milliseconds(self, command: Command, expect: str = "", repeats: int = 20) -> Sample:
        """A sample is several runs in a row: the first pays for the kernel tidying up after another contender."""
        return lambda: median(run(command, expect).milliseconds for _ in range(self.size(repeats)))


Group = Callable[[Effort], Iterator[Row]]
