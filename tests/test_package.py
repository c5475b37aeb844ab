import ast
import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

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

DOCS = Path(__file__).parents[1] / "docs"
REFERENCE = re.findall(r"^::: (\S+)", (DOCS / "reference.md").read_text(), re.MULTILINE)
PUBLIC_PACKAGES = ["careers", "competitions", "kaggle", "markets", "odds", "pitch", "tournaments"]


def model_names_in_the_manual():
    text = "".join((DOCS / page).read_text() for page in ("models.md", "own-model.md"))
    imported = ", ".join(re.findall(r"from kit\.models import (.+)", text)).split(", ")
    modules = [name for name in imported if inspect.ismodule(resolve_name(f"kit.models.{name}"))]
    used = [name for module in modules for name in re.findall(rf"\b{module}\.\w+", text)]
    return [name for name in imported if name not in modules] + used


def documented_parts(name):
    """The name, docstring and arguments of a function, or of a class and each of its public methods."""
    public = resolve_name(name)
    if inspect.isclass(public):
        for member in dir(public):
            owner = next(base for base in public.__mro__ if member in vars(base))
            if member.startswith("_") or not owner.__module__.startswith("kit."):
                continue
            value = getattr(public, member)
            if inspect.isroutine(value) or isinstance(value, property):
                yield f"{name}.{member}", inspect.getdoc(value), arguments_of(value) if callable(value) else []
    if callable(public):
        is_exception = inspect.isclass(public) and issubclass(public, Exception)
        yield name, inspect.getdoc(public), [] if is_exception or name == "kit.pitch.Basis" else arguments_of(public)


def arguments_of(function):
    return [name for name in inspect.signature(function).parameters if name != "self" and not name.startswith("_")]


@pytest.mark.parametrize("name", kit.__all__)
def test_each_public_name_is_documented_and_known_to_type_checkers(name):
    assert getattr(kit, name).__doc__
    assert f"import {name} as {name}" in (SOURCE / "__init__.py").read_text()


def test_each_public_name_is_in_the_reference():
    public = [f"kit.{name}" for name in kit.__all__] + [f"kit.models.{name}" for name in model_names_in_the_manual()]
    public += [f"kit.{package}.{name}" for package in PUBLIC_PACKAGES for name in getattr(kit, package).__all__]
    listed = [resolve_name(name) for name in REFERENCE]
    assert [name for name in public if not any(resolve_name(name) is each for each in listed)] == []


@pytest.mark.parametrize("name", REFERENCE)
def test_each_argument_is_named_in_its_docstring(name):
    for part, docstring, arguments in documented_parts(name):
        assert docstring, f"{part} has no docstring"
        described = re.findall(r"^    \**(\w+): ", docstring, re.MULTILINE)
        assert [argument for argument in arguments if argument not in described] == [], part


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
