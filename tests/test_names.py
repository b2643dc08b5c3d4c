"""One word has one meaning."""

import ast
from collections import defaultdict

from tests.support import ROOT


def public_types(tree):
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign) and "TypeVar" not in ast.dump(node.value):
            names = (target.id for target in node.targets if isinstance(target, ast.Name))
            yield from (name for name in names if name[0].isupper() and not name.isupper())


def test_no_two_modules_define_a_type_of_one_name():
    places = defaultdict(list)
    for path in (ROOT / "irscope").rglob("*.py"):
        for name in public_types(ast.parse(path.read_text())):
            places[name] += [str(path.relative_to(ROOT))] * (name[0] != "_")
    assert len(places) > 100
    assert {name: paths for name, paths in places.items() if paths[1:]} == {}
