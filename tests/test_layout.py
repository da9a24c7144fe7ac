"""The source stays easy to find one's way in."""

import ast
from collections import Counter, defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]
MODULES = [path for folder in ("schemas", "worker", "trainer") for path in (ROOT / folder).rglob("*.py")]
MOST_MODULES = 16  # in one folder, apart from __init__.py


def test_no_two_classes_share_a_name():
    places = defaultdict(list)
    for path in MODULES:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                places[node.name].append(str(path.relative_to(ROOT)))
    assert "Corrector" in places
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}


def test_no_folder_has_too_many_modules():
    sizes = Counter(str(path.parent.relative_to(ROOT)) for path in MODULES if path.name != "__init__.py")
    assert {folder: size for folder, size in sizes.items() if size > MOST_MODULES} == {}
