"""Each function's closest relatives within its class or module."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tacitly.graph.model import Function
from tacitly.graph.syntax.statements import Scope

_RELATIVES = 3
_COMMONEST_TRAIT = 40
_NEIGHBOUR_WEIGHT = 0.01


def relatives(members: list[tuple[Function, Scope]]) -> Iterator[tuple[str, str, str]]:
    """Pairs that share the rarest attributes and words in their names, or else are neighbours."""
    holders: dict[str, list[int]] = defaultdict(list)
    traits = [sorted(scope.attributes | set(re.findall("[^_]+", member.name))) for member, scope in members]
    for index, own in enumerate(traits):
        for trait in own:
            holders[trait].append(index)
    pairs = set()
    for index, own in enumerate(traits):
        closeness: dict[int, float] = defaultdict(float)
        for trait in own:
            if len(holders[trait]) <= _COMMONEST_TRAIT:
                for other in holders[trait]:
                    closeness[other] += 1 / len(holders[trait])
        for other in (index - 1, index + 1):
            closeness[other] += _NEIGHBOUR_WEIGHT
        others = [other for other in closeness if other != index and 0 <= other < len(members)]
        for other in sorted(others, key=closeness.__getitem__, reverse=True)[:_RELATIVES]:
            pairs.add((min(index, other), max(index, other)))
    via = "same class" if "." in members[0][0].qualname else "same module"
    return ((members[first][0].id, members[second][0].id, via) for first, second in sorted(pairs))
