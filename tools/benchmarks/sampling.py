"""Takes samples of several contenders in turn, so that a drift in the machine's speed falls on all alike."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from statistics import median

from .processes import Command, run
from .results import Row

Sample = Callable[[], float]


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
                samples[name].append(contenders[name]())
            order.append(order.pop(0))
        return {name: median(values) for name, values in samples.items()}

    def milliseconds(self, command: Command, expect: str = "", repeats: int = 20) -> Sample:
        """A sample is several runs in a row: the first pays for the kernel tidying up after another contender."""
        return lambda: median(run(command, expect).milliseconds for _ in range(self.size(repeats)))


Group = Callable[[Effort], Iterator[Row]]
