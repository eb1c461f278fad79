"""Computing one generation of scores and publishing it."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np

from crawlrank.analysis.arrays import Floats, Ints
from crawlrank.analysis.ranking import derived_graphs
from crawlrank.analysis.ranking.graph import Graph
from crawlrank.analysis.ranking.hits import hits
from crawlrank.analysis.ranking.pagerank import Solution, pagerank
from crawlrank.config.errors import CrawlrankError
from crawlrank.config.settings import Settings
from crawlrank.jobs.rank.build_graph import BuiltGraph, GraphBuilder, required_flags
from crawlrank.jobs.rank.outcome import Outcome
from crawlrank.storage.crawl import resume
from crawlrank.storage.crawl.history import keep_earlier_scores
from crawlrank.storage.crawl.links import read_links
from crawlrank.storage.database import Connection, set_meta, transaction
from crawlrank.storage.queries import snapshot
from crawlrank.storage.results.paths import write_pathless
from crawlrank.storage.results.scores import Generation, write_copies, write_depths
from crawlrank.storage.results.topics import matching_pages, read_topics
from crawlrank.storage.runs import finish_run, recorded_run

log = logging.getLogger(__name__)

_TOPICS_AT_ONCE = 8
_POINTERS = {"rank": "generation", "reverse": "reverse_generation", "by-host": "host_generation"}


def score(
    db: Connection,
    settings: Settings,
    kind: str,
    basis: list[Any],
    builder: Callable[..., GraphBuilder] = GraphBuilder,
) -> Outcome:
    with recorded_run(db, kind, settings.public(ranking_only=True)) as run:
        with transaction(db, "DEFERRED"):
            pages = snapshot.read_pages(db)
            built = builder(db, settings, pages, read_links(db, len(pages.state))).build()
            del pages  # ranking needs the memory
            old_copies = snapshot.read_copies(db)
            earlier = resume.read_pageranks(db, len(built.folding.node_of))
        generation = Generation(db, _POINTERS[kind])
        if kind == "rank":
            graph = built.graph
            solution = _score_pages(db, built, settings, generation, earlier[built.folding.pages])
        elif kind == "reverse":
            graph = derived_graphs.reversed_graph(built.graph)
            solution = pagerank(graph, damping=settings.damping)
            generation.write("reverse_ranks", built.folding.pages, solution.scores)
        else:
            graph, solution = _score_hosts(built, settings, generation)
    counts = {"nodes": graph.size, "links": len(graph.targets), "duplicates": len(built.copies)}
    outcome = Outcome(counts, solution.iterations, solution.residual)
    with generation.publishing():
        if kind == "rank":
            keep_earlier_scores(db, earlier)
            write_copies(db, old_copies, built.copies)
            write_depths(db, built.moved, built.depths)
            write_pathless(db, np.flatnonzero(built.pathless))
            set_meta(db, ranked_flags=required_flags(settings), ranked_damping=settings.damping)
        set_meta(db, **{f"{kind}_basis": basis})
        finish_run(db, run, "done", *outcome)
    return outcome


def _score_pages(
    db: Connection, built: BuiltGraph, settings: Settings, generation: Generation, start: Floats
) -> Solution:
    graph, folding = built.graph, built.folding
    found = hits(_graph_for_hits(built, settings))  # first, since it needs the most memory
    if found is None:
        log.warning("HITS did not converge, so `hub` and `authority` are NULL")
    was_ranked = graph.peers.total(np.count_nonzero(start))
    solution = pagerank(graph, damping=settings.damping, start=start if was_ranked else None)
    generation.write(
        "ranks",
        folding.pages,
        solution.scores,
        derived_graphs.link_scores(solution.scores, graph.peers),
        found.hubs if found else None,
        found.authorities if found else None,
        derived_graphs.inlink_counts(graph),
        np.diff(graph.offsets),
    )
    folded = np.flatnonzero(folding.node_of >= 0)
    nodes = built.node_pages[folding.node_of[folded]]
    generation.write("folds", folded, nodes, folding.gives_outlinks[folded].astype(np.int8))
    _score_topics(db, built, settings, generation)
    return solution


def _graph_for_hits(built: BuiltGraph, settings: Settings) -> Graph:
    is_automatic = settings.site_votes == "auto"
    graph, total = built.graph, built.graph.peers.total
    is_one_site = total(len(np.unique(built.sites[: graph.size]))) <= 1
    if settings.site_votes != "off" and not (
        is_automatic and (is_one_site or built.has_imported_links)
    ):
        between_sites = derived_graphs.one_vote_a_site(graph, built.sites)
        graph = graph if is_automatic and not total(len(between_sites.targets)) else between_sites
    if graph is built.graph:
        log.info("hubs and authorities count every link: site votes are off")
    else:
        log.info("hubs and authorities count only links between sites: site votes are on")
    return graph


def _score_topics(
    db: Connection, built: BuiltGraph, settings: Settings, generation: Generation
) -> None:
    folding, peers = built.folding, built.graph.peers
    topics: list[tuple[int, Ints]] = []
    for topic in sorted(read_topics(db)):
        pages = np.array(topic.pages + matching_pages(db, topic.globs), np.int32)
        nodes = folding.node_of[pages[pages < len(folding.node_of)]]  # a crawl may have added more
        if peers.total(np.count_nonzero(nodes >= 0)):
            topics.append((topic.id, nodes[nodes >= 0]))
        else:
            log.warning("the topic %r matches no ranked page, so it has no scores", topic.name)
    for start in range(0, len(topics), _TOPICS_AT_ONCE):
        group = topics[start : start + _TOPICS_AT_ONCE]
        teleport = np.zeros((built.graph.reach, len(group)))
        for column, (_, nodes) in enumerate(group):
            teleport[nodes, column] = 1
        teleport = np.sign(peers.hand_over(teleport))
        scores = pagerank(built.graph, teleport, settings.damping).scores
        for column, (number, _) in enumerate(group):
            generation.write("topic_ranks", number, folding.pages, scores[:, column])


def _score_hosts(
    built: BuiltGraph, settings: Settings, generation: Generation
) -> tuple[Graph, Solution]:
    if not built.hosts.all():
        raise CrawlrankError("--by-host needs URLs, and some imported nodes have other labels")
    hosts, groups, pages = np.unique(built.hosts, return_inverse=True, return_counts=True)
    graph = derived_graphs.between_groups(built.graph, groups.astype(np.int32), len(hosts))
    solution = pagerank(graph, damping=settings.damping)
    degrees = derived_graphs.inlink_counts(graph), np.diff(graph.offsets)
    generation.write("host_ranks", hosts, solution.scores, pages, *degrees)
    return graph, solution
