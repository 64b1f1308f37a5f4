"""Lays out a network's layers: unbranched runs of them, side by side where they are parallel."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby

from pastcast.formats.manifest import LayerSummary


@dataclass
class Branch:
    layers: list[LayerSummary]
    feeders: list["Branch"]
    depth: int
    number: int = 0

    @property
    def sources(self) -> list[int]:
        return sorted(feeder.number for feeder in self.feeders)

    @property
    def boxes(self) -> list[list[LayerSummary]]:
        """An input and each layer with weights get a box. Those between them share one."""
        found = []
        runs = groupby(self.layers, key=lambda x: x.parameters > 0 or x.kind == "InputLayer")
        for alone, run in runs:
            alike = list(run)
            found += [[layer] for layer in alike] if alone else [alike]
        return found


def tiers(layers: list[LayerSummary]) -> list[list[Branch]]:
    """From the inputs down. Each layer must come after its sources."""
    if not any(layer.sources for layer in layers):  # an earlier release stored only their order
        return [[Branch(layers, [], 0, 1)]] if layers else []
    readers = Counter(source for layer in layers for source in layer.sources)
    branches: list[Branch] = []
    branch_of: dict[str, Branch] = {}
    for layer in layers:
        feeders = [branch_of[source] for source in layer.sources if source in branch_of]
        if len(layer.sources) == len(feeders) == 1 and readers[layer.sources[0]] == 1:
            branch_of[layer.name] = feeders[0]
            feeders[0].layers.append(layer)
        else:
            depth = max((feeder.depth + 1 for feeder in feeders), default=0)
            branches.append(branch_of.setdefault(layer.name, Branch([layer], feeders, depth)))
    branches.sort(key=lambda branch: branch.depth)
    for number, branch in enumerate(branches, 1):
        branch.number = number
    return [list(tier) for _, tier in groupby(branches, key=lambda branch: branch.depth)]
