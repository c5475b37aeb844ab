"""Put a bundle on Kaggle, and wait until kernels really get it."""

import tempfile
from functools import partial
from pathlib import Path

from kit._messages import KitError
from kit.tables import read_json

from ._bundle import Bundle
from ._client import CallError, Client
from ._loader import STAMP_FILE

_SETTLED = (None, "ready", "failed", "deleted")
_MOST_NAMES = 9  # that are tried for one dataset


def publish(client: Client, bundle: Bundle, *, force: bool, limit: float) -> Bundle:
    """Create the dataset or add a version, unless its content is served already. Returns it under its final name."""
    remedy = "push again later"
    dataset, before = _usable_name(client, bundle.dataset, limit, remedy)
    bundle = bundle.named(dataset)
    served = served_stamp(client, dataset) if before == "ready" else None
    if served == bundle.stamp:
        print(f"{dataset}: unchanged, stamp {bundle.stamp}")
        return bundle
    if before == "ready" and served is None and not force:
        raise KitError(f"{dataset} exists on Kaggle, but the kit did not make it; --force adds a version to it")

    print(f"{dataset}: uploading stamp {bundle.stamp}")
    action = ["create"] if before is None else ["version", "-m", f"stamp {bundle.stamp}"]
    client.call(
        "datasets", *action, "-p", bundle.folder, "--keep-tabular", "-q", expect="is being created", transfer=True
    )

    # Until the new version is processed, the status is still that of the old one.
    old_failure = before == "failed"

    def arrived() -> bool | None:
        nonlocal old_failure
        status = _status(client, dataset)
        old_failure &= status == "failed"
        if status == "failed" and not old_failure:
            raise KitError(f"Kaggle failed to process the new version of {dataset}; its page may say why")
        return (status == "ready" and served_stamp(client, dataset) == bundle.stamp) or None

    client.wait(f"waiting for {dataset} to serve the new stamp, not a stale one", arrived, limit, remedy)
    return bundle


def _usable_name(client: Client, wanted: str, limit: float, remedy: str) -> tuple[str, str | None]:
    """The dataset and its status. The client refuses to create a deleted one again, so NAME-2 takes its place."""

    def settled(dataset: str) -> list[str | None] | None:  # a new version is refused while one is being processed
        return [status] if (status := _status(client, dataset)) in _SETTLED else None

    for dataset in (wanted, *(f"{wanted}-{number}" for number in range(2, _MOST_NAMES + 1))):
        (status,) = client.wait(f"waiting for {dataset} to be free", partial(settled, dataset), limit, remedy)
        if status != "deleted":
            if dataset != wanted:
                print(f"{wanted}: was deleted, and Kaggle keeps its name taken, so {dataset} is used")
            return dataset, status
    raise KitError(f"{wanted} to {dataset} were all deleted, and Kaggle keeps their names taken; use another --owner")


def served_stamp(client: Client, dataset: str) -> str | None:
    """The stamp that a kernel would get now; None for a dataset without one."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            client.call("datasets", "download", dataset, "-f", STAMP_FILE, "-p", folder, "--unzip", "-q")
        except CallError as error:
            if error.absent:
                return None
            raise
        return next((read_json(file).get("stamp") for file in Path(folder).iterdir()), None)


def _status(client: Client, dataset: str) -> str | None:
    try:
        return client.call("datasets", "status", dataset, expect=r"(\w+)\s*\Z")[1]
    except CallError as error:
        if error.absent:
            return None
        raise
