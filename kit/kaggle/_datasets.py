"""Put a bundle on Kaggle, and wait until kernels really get it."""

import tempfile
from pathlib import Path

from kit._messages import KitError
from kit.tables import read_json

from ._bundle import Bundle
from ._client import CallError, Client
from ._loader import STAMP_FILE

_SETTLED = (None, "ready", "failed", "deleted")


def publish(client: Client, bundle: Bundle, *, force: bool, limit: float) -> None:
    """Create the dataset or add a version, unless its content is served already."""
    dataset, remedy = bundle.dataset, "push again later"

    def settled() -> list[str | None] | None:  # a new version is refused while one is being processed
        return [status] if (status := _status(client, dataset)) in _SETTLED else None

    (before,) = client.wait(f"waiting for {dataset} to be free", settled, limit, remedy)
    served = served_stamp(client, dataset) if before == "ready" else None
    if served == bundle.stamp:
        print(f"{dataset}: unchanged, stamp {bundle.stamp}")
        return
    if before == "ready" and served is None and not force:
        raise KitError(f"{dataset} exists on Kaggle, but the kit did not make it; --force adds a version to it")

    print(f"{dataset}: uploading stamp {bundle.stamp}")
    action = ["create"] if before in (None, "deleted") else ["version", "-m", f"stamp {bundle.stamp}"]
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
