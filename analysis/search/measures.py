"""The quality of one ranking, as trec_eval defines it."""

import math
from collections.abc import Mapping, Sequence


def measure(
    ranking: Sequence[str], grades: Mapping[str, int], k: int, beta: float
) -> dict[str, float]:
    """A grade from 1 up is relevant, and is the gain in nDCG."""
    relevant = sum(grade > 0 for grade in grades.values())
    ranks = [rank for rank, url in enumerate(ranking, 1) if grades.get(url, 0) > 0]
    within = sum(rank <= k for rank in ranks)
    precision, recall = within / k, _ratio(within, relevant)
    set_precision, set_recall = _ratio(len(ranks), len(ranking)), _ratio(len(ranks), relevant)
    gained = _discounted([grades.get(url, 0) for url in ranking[:10]])
    return {
        f"P@{k}": precision,
        f"R@{k}": recall,
        f"F@{k}": f_measure(precision, recall, beta),
        "AP": _ratio(sum(found / rank for found, rank in enumerate(ranks, 1)), relevant),
        "nDCG@10": _ratio(gained, _discounted(sorted(grades.values(), reverse=True)[:10])),
        "RR": 1 / ranks[0] if ranks else 0.0,
        "SetP": set_precision,
        "SetR": set_recall,
        "SetF": f_measure(set_precision, set_recall, beta),
    }


def f_measure(precision: float, recall: float, beta: float) -> float:
    return _ratio((1 + beta**2) * precision * recall, beta**2 * precision + recall)


def _discounted(gains: Sequence[int]) -> float:
    return sum(max(gain, 0) / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
