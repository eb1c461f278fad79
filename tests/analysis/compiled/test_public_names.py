import ast
import re
from pathlib import Path

import crawlrank

# Before adding a name, find it in Numba's manual or among what `numba.extending` exports.
PUBLIC = {
    "numba": "carray config njit types",
    "numba.config": "BOUNDSCHECK CACHE_DIR",
    "numba.core": "cgutils event",
    "numba.core.cgutils": "create_struct_proxy",
    "numba.core.event": "Listener register",
    "numba.extending": "intrinsic models overload register_model",
    "numba.extending.models": "PrimitiveModel",
}


def numba_names(source):
    nodes, bound = list(ast.walk(ast.parse(source))), {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            bound |= {alias.asname or alias.name: prefix + alias.name for alias in node.names}
    names = set(bound.values())
    for node in nodes:
        if isinstance(node, ast.Attribute) and "(" not in ast.unparse(node):
            first, _, rest = ast.unparse(node).partition(".")
            names.add(f"{bound.get(first)}.{rest}")
    return {name for name in names if name.startswith("numba.")}


def test_the_source_uses_only_public_names_of_numba():
    root = Path(crawlrank.__file__).parent
    files = [*root.glob("*.py"), *(file for part in root.iterdir() for file in part.rglob("*.py"))]
    sources = [source for file in files if "numba" in (source := file.read_text())]
    used = {name for source in sources for name in numba_names(source)}
    allowed = {f"{home}.{name}" for home, names in PUBLIC.items() for name in names.split()}
    assert {name for name in used if not re.match(r"numba\.types\.[^_]", name)} == allowed
    assert not any(re.search(r"\b_nrt\b", source) for source in sources)
