"""kernel-metadata.json, checked for all that Kaggle would refuse late or ignore silently."""

import re
from pathlib import Path
from typing import Any, NoReturn

from kit._messages import KitError, did_you_mean, quote
from kit.tables import read_json

from ._names import KIT_SLUG, NAME, check_slug, slugify

FILE = "kernel-metadata.json"
SOURCES = {
    "competition_sources": (NAME, "slug"),
    "dataset_sources": (f"{NAME}/{NAME}", "owner/slug (Kaggle mounts the latest version in any case)"),
    "kernel_sources": (f"{NAME}/{NAME}", "owner/slug"),
    "model_sources": (rf"({NAME}/){{4}}\d+", "owner/model/framework/variation/version"),
}
# Kaggle takes an omitted enable_internet as true, so every one of these is always sent.
_FLAGS = {"is_private": True, "enable_internet": False, "enable_gpu": False, "enable_tpu": False}
_TEXTS = ("id", "title", "code_file", "language", "kernel_type", "machine_shape", "docker_image")
_KEYS = {*_TEXTS, *_FLAGS, *SOURCES, "docker_image_pinning_type", "keywords", "kit"}
_KIT_TEXTS = ("manifest", "sample", "output", "metric", "kind", "id_column")
_KIT_LISTS = ("files", "code", "wheels")
_KIT_KEYS: dict[str, type] = dict.fromkeys(_KIT_TEXTS, str) | dict.fromkeys(_KIT_LISTS, list) | {"submission": bool}
_WANTED = {str: "text", list: "a list of names", bool: "true or false"}
_SHAPES = {
    "gpu": ["NvidiaTeslaT4", "NvidiaL4", "NvidiaL4X1", "NvidiaTeslaA100", "NvidiaH100", "NvidiaRtxPro6000"],
    "tpu": ["TpuV5E8", "TpuV6E8"],
}


def read_metadata(path: Path, accelerator: str | None) -> dict[str, Any]:
    """The metadata with every default spelt out, and with the accelerator that was chosen, if one was."""
    given = read_json(path)

    def refuse(key: str, wanted: str, within: dict[str, Any] = given) -> NoReturn:
        raise KitError(f"{path}, {key}: found {quote(within[key]) if key in within else 'nothing'}, expected {wanted}")

    metadata: dict[str, Any] = {"language": "python", "kit": {}} | _FLAGS | {key: [] for key in SOURCES}
    metadata |= {key: value for key, value in given.items() if value not in (None, "", "None")}
    for key in metadata.keys() - _KEYS:
        if key in _KIT_KEYS:
            refuse(key, "it inside the section kit")
        refuse(key, f"no such key{did_you_mean(key, _KEYS)}: Kaggle would ignore it, or prefer id_no to id")
    for key in _TEXTS:
        if not isinstance(metadata.get(key, None if key in ("id", "title", "code_file") else ""), str):
            refuse(key, "text")
    for key in _FLAGS:
        if str(metadata[key]).lower() not in ("true", "false"):
            refuse(key, "true or false")
        metadata[key] = str(metadata[key]).lower() == "true"
    for key, (pattern, form) in SOURCES.items():
        sources = metadata[key]
        if not isinstance(sources, list) or not all(re.fullmatch(pattern, str(one), re.ASCII) for one in sources):
            refuse(key, f"a list of {form}")
    kernel_type = "script" if metadata["code_file"].lower().endswith(".py") else "notebook"
    if metadata.setdefault("kernel_type", kernel_type) != kernel_type:
        refuse("kernel_type", f"{kernel_type}, since the code_file is {quote(metadata['code_file'])}")
    if metadata["language"] != "python":
        refuse("language", "python")
    if not isinstance(settings := metadata["kit"], dict):
        refuse("kit", "an object")
    for key, value in settings.items():
        if key not in _KIT_KEYS:
            refuse(key, f"no such key{did_you_mean(key, _KIT_KEYS)}: those of kit are {', '.join(_KIT_KEYS)}", settings)
        are_names = not isinstance(value, list) or all(isinstance(name, str) and name for name in value)
        if not isinstance(value, _KIT_KEYS[key]) or not are_names:
            refuse(key, _WANTED[_KIT_KEYS[key]], settings)
    if settings.get("submission") is False and "output" not in settings:
        refuse("output", "under kit, the name of the file that the notebook writes in place of a submission", settings)
    _check_names(metadata, path)
    return _with_accelerator(metadata, accelerator, path)


def accelerator_of(metadata: dict[str, Any]) -> str:
    return "gpu" if metadata["enable_gpu"] else "tpu" if metadata["enable_tpu"] else "cpu"


def _check_names(metadata: dict[str, Any], path: Path) -> None:
    if not re.fullmatch(f"{NAME}/[^/]+", metadata["id"], re.ASCII):
        raise KitError(f"{path}, id: found {quote(metadata['id'])}, expected OWNER/slug, without a version")
    slug, title = check_slug(metadata["id"].split("/")[1], f"{path}, id", shortest=5), metadata["title"]
    if slug == KIT_SLUG:
        raise KitError(f"{path}, id: found {quote(slug)}, which the kit's dataset needs; expected another slug")
    if not 5 <= len(title) <= 50:
        raise KitError(f"{path}, title: found {len(title)} characters, expected 5 to 50")
    if slugify(title) != slug.lower():
        raise KitError(
            f"{path}, title: found {quote(title)}, which would put the kernel under {quote(slugify(title))}; "
            f"expected one that gives the id's {quote(slug)}"
        )


def _with_accelerator(metadata: dict[str, Any], chosen: str | None, path: Path) -> dict[str, Any]:
    shape = metadata.pop("machine_shape", None)
    of_shape = next((name for name, shapes in _SHAPES.items() if shape in shapes), None)
    if shape and not of_shape:
        current = ", ".join(name for shapes in _SHAPES.values() for name in shapes)
        raise KitError(f"{path}, machine_shape: found {quote(shape)}, which is unknown or retired; expected {current}")
    asked = {name for name in _SHAPES if metadata[f"enable_{name}"] or name == of_shape}
    if chosen is None and len(asked) > 1:
        raise KitError(f"{path}: asks for both a GPU and a TPU, expected at most one")
    chosen = chosen or next(iter(asked), "cpu")
    if chosen not in ("cpu", *_SHAPES):
        raise KitError(f"found the accelerator {quote(chosen)}, expected cpu, gpu or tpu")
    if chosen == "tpu" and "docker_image" in metadata:
        raise KitError(f"{path}, docker_image: a pinned image overrides the request for a TPU; remove it")
    metadata |= {f"enable_{name}": name == chosen for name in _SHAPES}
    return (
        metadata
        if chosen == "cpu"
        else metadata | {"machine_shape": shape if of_shape == chosen else _SHAPES[chosen][0]}
    )
