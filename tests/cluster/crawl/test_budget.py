import random

import pytest

from crawlrank.cluster.crawl.budget import PageBudget


@pytest.mark.parametrize("seed", range(30))
def test_the_page_budget_is_met_exactly_although_a_shard_never_uses_its_share(seed):
    chance = random.Random(seed)
    pages, shards = chance.randrange(1, 60), chance.randrange(2, 6)
    budget, taken, allowed = PageBudget(pages, shards), [0] * shards, [0] * shards
    for _ in range(3000):
        shard = chance.randrange(shards)
        allowance = budget.allowance(shard)
        for busy in range(1, shards):  # while the order is on its way
            taken[busy] += chance.random() < 0.2 and taken[busy] < allowed[busy]
        allowed[shard] = allowance
        budget.note(shard, allowance, taken[shard], has_work=True)
    assert sum(taken) == pages
