"""The rules of docs/architecture.md that import-linter cannot hold."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import slopewise

ROOT = Path(slopewise.__file__).parent
FILES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}
TREES = {name: ast.parse(path.read_text(encoding="utf-8")) for name, path in FILES.items()}


def imported(name):
    for node in ast.walk(TREES[name]):
        if isinstance(node, ast.ImportFrom):
            for each in node.names:
                inner = f"{node.module}.{each.name}"
                yield inner if inner in FILES else node.module


def under(*layers):
    return [name for name in FILES if name.partition(".")[2].startswith(layers)]


def test_there_is_no_circle_of_imports():
    graph = {name: {other for other in imported(name) if other in FILES} for name in FILES}
    # The package itself names the public calls only for type checkers, and loads them lazily.
    graph["slopewise"] = set()
    assert len(list(TopologicalSorter(graph).static_order())) == len(FILES)


def test_no_folder_is_a_heap():
    sizes = Counter(path.parent for path in FILES.values() if path.stem != "__init__")
    assert max(sizes.values()) <= 15, sizes.most_common(1)


def test_no_class_name_has_two_meanings():
    nodes = (node for tree in TREES.values() for node in tree.body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []


@pytest.mark.parametrize("name", under("inference", "analyses", "results", "report"))
def test_nothing_above_the_kinds_names_a_family(name):
    families = r"(?i)gaussian|binomial|logistic|poisson|odds|mcfadden|\.linear\b"
    assert re.findall(families, FILES[name].read_text(encoding="utf-8")) == []


def test_the_numbers_of_an_analysis_import_no_words():
    def worded(name):
        shown = re.search(r"(words|tables|figures|grids|paper|scene|panels|account)$", name)
        return shown or name in under("wording", "document", "render", "results")

    numbers = [name for name in under("analyses") if not worded(name)]
    assert len(numbers) > 40
    assert [(name, other) for name in numbers for other in imported(name) if worded(other)] == []
