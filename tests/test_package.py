import ast
from pathlib import Path

import pytest

import kit

SOURCE = Path(kit.__file__).parent
# A package may import only those of an earlier line.
LAYERS = [
    {"_display", "_messages", "_paths", "_progress"},
    {"tables", "_runtime"},
    {"odds", "_plotting"},
    {"results", "submissions", "markets"},
    {"models", "blending"},
    {"tournaments"},
    {"_demo", "careers", "competitions", "kaggle", "pitch"},
    {"cli"},
    {"__init__", "__main__"},
]
LAYER_OF = {name: depth for depth, names in enumerate(LAYERS) for name in names}


@pytest.mark.parametrize("name", kit.__all__)
def test_each_public_name_is_documented_and_known_to_type_checkers(name):
    assert getattr(kit, name).__doc__
    assert f"import {name} as {name}" in (SOURCE / "__init__.py").read_text()


def test_imports_point_one_way_and_only_at_what_a_package_lists():
    for path in SOURCE.rglob("*.py"):
        parts = path.relative_to(SOURCE).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                names = ["kit", *parts][: len(parts) + 1 - node.level] if node.level else []
                package, *inner = [*names, *(node.module or node.names[0].name).split(".")]
                if package == "kit" and inner and inner[0] != parts[0]:
                    assert LAYER_OF[inner[0]] < LAYER_OF[parts[0]], f"{path} imports {inner[0]}"
                    assert not any(name.startswith("_") for name in inner[1:]), f"{path} reaches into {inner[0]}"
