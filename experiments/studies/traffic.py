"""Matrices of traffic between 64 nodes, and an independent check of a network for one."""

from collections.abc import Callable
from random import Random

from comparison.launch import ComparisonError
from comparison.runner import check_agreement
from reproduction.study import Json

Matrix = list[list[int]]
NODES = range(64)


def matrices(seed: int) -> dict[str, Matrix]:
    random = Random(seed)
    kinds: dict[str, Callable[[int, int], float]] = {
        "Even": lambda a, b: 1,
        "Stencil": lambda a, b: abs(a // 8 - b // 8) + abs(a % 8 - b % 8) == 1,
        "Groups": lambda a, b: 100 if a // 8 == b // 8 else 1,
        "Sparse": lambda a, b: random.random() < 3 / len(NODES),
        "Skewed": lambda a, b: random.lognormvariate(0, 2.5),
    }
    # Ranks' numbers must give nothing away.
    order = random.sample(NODES, len(NODES))
    return {
        name: [[round(1000 * between(a, b)) * (a != b) for b in order] for a in order]
        for name, between in kinds.items()
    }


def as_csv(matrix: Matrix) -> str:
    return "".join(",".join(map(str, row)) + "\n" for row in matrix)


def check_network(matrix: Matrix, degree: int, network: Json) -> None:
    """It keeps to the degree, and it and the standard ones cost what they claim."""
    if max(map(len, _neighbours(matrix, network))) > degree:
        raise ComparisonError(f"the network has a node with more than {degree} links")
    for graph in (network, *network["standards"]):
        counted = {"cost": _cost(matrix, _neighbours(matrix, graph))}
        check_agreement(("rivno topology", {"cost": graph["cost"]}), ("a count of hops", counted))


def _neighbours(matrix: Matrix, graph: Json) -> list[set[int]]:
    neighbours: list[set[int]] = [set() for _ in matrix]
    for a, b in graph["links"]:
        neighbours[a].add(b)
        neighbours[b].add(a)
    return neighbours


def _cost(matrix: Matrix, neighbours: list[set[int]]) -> int:
    cost = 0
    for sender, row in enumerate(matrix):
        reached = {sender}
        # Each hop is paid for by all the bytes that have not arrived.
        while len(reached) < len(matrix):
            cost += sum(row) - sum(row[node] for node in reached)
            further = reached.union(*(neighbours[node] for node in reached))
            if further == reached:
                raise ComparisonError("the network is not connected")
            reached = further
    return cost
