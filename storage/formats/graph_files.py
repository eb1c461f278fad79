"""GraphML and GEXF, a node at a time. networkx's writers hold 2 KB of memory for each link."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import count
from typing import Any, NamedTuple
from xml.sax.saxutils import escape, quoteattr

from crawlrank.storage.formats.cells import printable

Outlinks = tuple[str, Sequence[str], Sequence[float]]  # a node, its targets, and their weights

_DECLARATION = '<?xml version="1.0" encoding="utf-8"?>\n'
_NOT_XML = re.compile("[\ufffe\uffff]")


class RankedGraph(NamedTuple):
    attributes: dict[str, str]  # of nodes, each with its type: double, long or string
    nodes: Iterable[tuple[str, dict[str, Any]]]
    outlinks: Iterable[Outlinks]


def graphml(graph: RankedGraph) -> Iterator[str]:
    keys, quoted = {name: f"d{at}" for at, name in enumerate(graph.attributes)}, cache(_quoted)
    yield f'{_DECLARATION}<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for name, kind in graph.attributes.items():
        yield f'<key id="{keys[name]}" for="node" attr.name={quoted(name)} attr.type="{kind}"/>\n'
    yield '<key id="w" for="edge" attr.name="weight" attr.type="double"/>\n'
    yield '<graph edgedefault="directed">\n'
    for url, values in graph.nodes:
        data = "".join(
            f'<data key="{keys[name]}">{_text(value)}</data>' for name, value in values.items()
        )
        yield f"<node id={quoted(url)}>{data}</node>\n"
    yield from _edges(graph, quoted, lambda weight: f'><data key="w">{weight}</data></edge>')
    yield "</graph>\n</graphml>\n"


def gexf(graph: RankedGraph) -> Iterator[str]:
    keys, quoted = {name: at for at, name in enumerate(graph.attributes)}, cache(_quoted)
    yield f'{_DECLARATION}<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
    yield '<graph defaultedgetype="directed" mode="static">\n'
    yield '<attributes mode="static" class="node">\n'
    for name, kind in graph.attributes.items():
        yield f'<attribute id="{keys[name]}" title={quoted(name)} type="{kind}"/>\n'
    yield "</attributes>\n<nodes>\n"
    for url, values in graph.nodes:
        data = "".join(
            f'<attvalue for="{keys[name]}" value={_quoted(value)}/>'
            for name, value in values.items()
        )
        yield f"<node id={quoted(url)} label={quoted(url)}><attvalues>{data}</attvalues></node>\n"
    yield "</nodes>\n<edges>\n"
    numbers = count()
    yield from _edges(graph, quoted, lambda weight: f' id="{next(numbers)}" weight="{weight}"/>')
    yield "</edges>\n</graph>\n</gexf>\n"


def _edges(
    graph: RankedGraph, quoted: Callable[[str], str], ending: Callable[[float], str]
) -> Iterator[str]:
    for source, targets, weights in graph.outlinks:
        start, links = f"<edge source={quoted(source)} target=", zip(targets, weights, strict=True)
        yield "".join([f"{start}{quoted(target)}{ending(weight)}\n" for target, weight in links])


def _text(value: str | float) -> str:
    return escape(_allowed(value)) if isinstance(value, str) else str(value)


def _quoted(value: str | float) -> str:
    return quoteattr(_allowed(value)) if isinstance(value, str) else f'"{value}"'


def _allowed(text: str) -> str:
    return _NOT_XML.sub("\ufffd", printable(text))
