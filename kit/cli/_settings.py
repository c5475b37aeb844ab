"""Models on the command line. Their flags follow from their constructors, so a user's model has them too."""

import argparse
import importlib
import inspect
import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from kit._messages import KitError, quote
from kit._paths import user_path

if TYPE_CHECKING:
    import kit

_PREFIX = "setting_"
_SCALARS = {"bool": bool, "int": int, "float": float, "str": str}


def add_imports(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--import",
        dest="imports",
        type=_import,
        action="append",
        metavar="FILE",
        help="a Python file or module that defines a model of your own; repeatable",
    )


def add_settings(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> None:
    """A flag for each setting of every model. It needs JAX, so it waits until its command is the one that is run."""
    from kit.models import MODELS

    early = argparse.ArgumentParser(parser.prog, add_help=False, allow_abbrev=False)
    add_imports(early)
    early.parse_known_args(arguments)
    owners: dict[str, list[type[kit.Model]]] = {}
    for model in MODELS.values():
        for name in model.signature():
            owners.setdefault(name, []).append(model)
    group = parser.add_argument_group("settings", f"of the models {', '.join(MODELS)}")
    for name, models in owners.items():
        if (options := _options(models[0].signature()[name])) is not None:
            whose = "" if len(models) == len(MODELS) else f"{', '.join(model.name for model in models)}: "
            try:
                group.add_argument(
                    *_flags(name, options), dest=_PREFIX + name, help=whose + _help(models[0], name), **options
                )
            except argparse.ArgumentError as error:
                raise KitError(f"the setting {quote(name)} of {models[0].name} is one of the command's own") from error


def make_models(args: argparse.Namespace, chosen: Sequence[str | None]) -> list["kit.Model"]:
    """Each setting goes to the models that take it, of which there must be one."""
    from kit.models import DEFAULT_MODEL, MODELS, find_model

    classes = [find_model(name or DEFAULT_MODEL) for name in chosen]
    given = {
        name.removeprefix(_PREFIX): own
        for name, own in vars(args).items()
        if name.startswith(_PREFIX) and own is not None
    }
    for name, value in given.items():
        # These two values of `odds` are accepted for models without that setting, which read no odds.
        if not any(name in model.signature() for model in classes) and (name, value) not in (
            ("odds", "none"),
            ("odds", "earlier"),
        ):
            owners = [model for model in MODELS.values() if name in model.signature()]
            flag = _flags(name, _options(owners[0].signature()[name]) or {})[0]
            raise KitError(
                f"{flag} is a setting of {' and '.join(model.name for model in owners)}, "
                f"not of {' or '.join(model.name for model in classes)}"
            )
    return [model(**_settings_of(model, given, args)) for model in classes]


def _settings_of(model: type["kit.Model"], given: dict[str, Any], args: argparse.Namespace) -> dict[str, Any]:
    """Two models may share a flag and not its type, so the text is converted for each."""
    settings = {}
    for name, setting in model.signature().items():
        flag, kind = _flags(name, _options(setting) or {})[0], _kind(setting) or str
        if name not in given:
            if setting.default is setting.empty:
                args.usage_error(f"the model {model.name} needs {flag}")
            continue
        try:
            settings[name] = list(map(kind, given[name])) if isinstance(given[name], list) else kind(given[name])
        except ValueError:
            args.usage_error(f"argument {flag}: invalid {kind.__name__} value: {given[name]!r}")
    return settings


def _import(name: str) -> str:
    file = user_path(name).resolve()
    if file.suffix == ".py" and not file.is_file():
        raise argparse.ArgumentTypeError(f"found no file {name!r}")
    sys.path.append(str(file.parent if file.suffix == ".py" else user_path(".").resolve()))
    try:
        module = importlib.import_module(file.stem if file.suffix == ".py" else name)
    except ModuleNotFoundError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    if file.suffix == ".py" and user_path(module.__file__ or "").resolve() != file:
        raise argparse.ArgumentTypeError(f"another module is called {file.stem!r}; rename {name!r}")
    return name


def _type_names(setting: inspect.Parameter) -> list[str]:
    """The words of its annotation, or else of its default's type."""
    if setting.annotation is not setting.empty:
        return re.findall(r"\w+", str(setting.annotation))
    inner = setting.default[:1] if isinstance(setting.default, list | tuple) else ()
    return [type(own).__name__ for own in (setting.default, *inner)]


def _kind(setting: inspect.Parameter) -> Any:
    return next((_SCALARS[word] for word in _type_names(setting) if word in _SCALARS), None)


def _options(setting: inspect.Parameter) -> dict[str, Any] | None:
    """The argparse options for a setting; None for one that cannot be typed in, such as an optimiser."""
    kind = _kind(setting)
    if {"Sequence", "list", "tuple"} & set(_type_names(setting)):
        return {"action": "append", "metavar": "NAME"}
    if kind is bool:
        return {"action": argparse.BooleanOptionalAction}
    return None if kind is None else {"metavar": "NAME" if kind is str else "N"}


def _flags(name: str, options: dict[str, Any]) -> list[str]:
    """A setting's flags. One that may be repeated has a singular spelling too, such as `--covariate`."""
    flag = "--" + name.replace("_", "-")
    return list(dict.fromkeys([flag.removesuffix("s"), flag])) if options.get("action") == "append" else [flag]


def _help(model: type["kit.Model"], name: str) -> str:
    """A flag's help: the setting's entry under `Args:` in the model's docstring, and its default."""
    documents = (inspect.cleandoc(own.__doc__ or "") for own in model.__mro__)
    found = next(
        filter(None, (re.search(rf"^    {name}: (.*(\n        .*)*)", text, re.MULTILINE) for text in documents)), None
    )
    default = model.signature()[name].default
    text = " ".join(found[1].split()) if found else ""
    return (text + (f" (default: {default})" if default not in (None, (), inspect.Parameter.empty) else "")).replace(
        "%", "%%"
    )
