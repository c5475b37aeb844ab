"""Spend a submission, and record its score beside a copy of exactly what was scored."""

import json
import math
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from kit._messages import KitError, warn
from kit._paths import user_path
from kit.blending import add_to_manifest, recorded
from kit.submissions import validate
from kit.tables import atomic_write, content_hash

from ._client import CallError, Client
from ._datasets import served_stamp
from ._kernel import Kernel
from ._names import check_name
from ._record import Pushed

_PAGE_SIZE = 200
_UNCHECKED = "--no-validate sends a file that you know to be right"


@dataclass(frozen=True)
class Submitted:
    ref: int  # Kaggle's number for the submission
    score: float
    file: Path
    manifest: Path

    def __str__(self) -> str:
        return f"submission {self.ref} scored {self.score}; kept as {self.file} and listed in {self.manifest}"


def submit(
    entry: str | os.PathLike[str],
    competition: str,
    *,
    message: str = "",
    sample: str | os.PathLike[str] | None = None,
    metric: str | None = None,
    kind: str | None = None,
    id_column: str | None = None,
    manifest: str | os.PathLike[str] | None = None,
    test: str | os.PathLike[str] | None = None,
    check: bool = True,
    force: bool = False,
    time_limit: float = 3600,
    client: Client | None = None,
) -> Submitted:
    """Validate, submit, wait for the score, and add a copy of the file to the manifest.

    Args:
        entry: a file or, for a code competition, a kernel's folder: its last pushed version is submitted.
        manifest: by default `submissions/COMPETITION/manifest.csv`.
        test: the test set, whose ids count in place of the sample's.
        check: without it, the file is sent as it is, unvalidated.
        force: submit a file that the manifest shows to have been scored already.
    """
    client, entry, manifest = client or Client(), user_path(entry), _manifest_path(manifest, competition)
    options = {"metric": metric, "kind": kind, "id_column": id_column}
    source: list[object] = []
    if entry.is_dir():
        pushed = Pushed.read(entry)
        kernel = Kernel.read(entry, pushed.owner)
        if not kernel.writes_submission:
            raise KitError(f"{entry}: writes no submission, as its metadata says")
        entry, sample = _validated_output(client, kernel, pushed), sample or pushed.sample
        options = {name: value or kernel.settings.get(name) for name, value in options.items()}
        source = ["-f", kernel.output_name, "-k", pushed.kernel, "-v", pushed.version]
    if check:
        if sample is None:
            raise KitError(f"a file is validated before it is submitted, so give the sample (--sample); {_UNCHECKED}")
        if not (report := validate(entry, sample, test=test, **options)):
            raise KitError(f"{report}\nNothing was submitted; {_UNCHECKED}")
        for problem in report.warnings:
            warn(f"{entry}: {problem.text}")
    digest = content_hash(entry)
    if digest in recorded(manifest, "sha256") and not force and not source:
        raise KitError(f"{entry}: has been scored already, as {manifest} shows; --force spends a submission on it")

    # The copy is what is sent, so a later change to the file cannot come between it and its score.
    copy = _keep(entry, manifest, digest)
    arguments = [competition, f"--message={message or entry.name}", *(source or ["-f", copy.resolve()]), "-q"]
    ref = int(client.call("competitions", "submit", *arguments, expect=r"Submission ref: (\d+)", transfer=True)[1])
    print(f"submitted as {ref}")
    remedy = f"nothing is recorded yet, and `kit kaggle scores {competition}` will record it"
    score = client.wait(f"waiting for the score of {ref}", lambda: _score(client, ref), time_limit, remedy)
    add_to_manifest(manifest, copy, score, sha256=digest, ref=str(ref), note=message)
    return Submitted(ref, score, copy, manifest)


def pull_scores(
    competition: str, *, manifest: str | os.PathLike[str] | None = None, client: Client | None = None
) -> list[Submitted]:
    """Add each scored submission that the manifest lacks, with its file as Kaggle has it."""
    client, manifest = client or Client(), _manifest_path(manifest, competition)
    arguments = [competition, "--format", "json", "--page-size", _PAGE_SIZE]
    listing = client.call("competitions", "submissions", *arguments, expect=r"(?ms)^\[.*^\]|No submissions found")[0]
    submissions = json.loads(listing) if listing.startswith("[") else []
    if len(submissions) == _PAGE_SIZE:
        warn(f"the client lists only the latest {_PAGE_SIZE} submissions")
    added = []
    known = recorded(manifest, "ref")
    for submission in reversed(submissions):
        ref, score = submission["ref"], _as_score(submission["publicScore"])
        if str(ref) in known:
            continue
        if not submission["status"].endswith("COMPLETE") or score is None:
            warn(f"submission {ref} has no score ({submission['status'].split('.')[-1].lower()}), so it is left out")
            continue
        with tempfile.TemporaryDirectory(prefix="kit-") as scratch:
            try:
                client.call("competitions", "submission-download", ref, "-p", scratch, "-q", transfer=True)
                file = next(Path(scratch).iterdir())
            except (CallError, StopIteration) as error:
                warn(f"submission {ref} scored {score}, but its file cannot be had, so it is left out ({error})")
                continue
            digest = content_hash(file)
            copy = _keep(file, manifest, digest)
        if add_to_manifest(manifest, copy, score, sha256=digest, ref=str(ref), note=submission["description"] or ""):
            added.append(Submitted(ref, score, copy, manifest))
    return added


def _manifest_path(given: str | os.PathLike[str] | None, competition: str) -> Path:
    check_name(competition, "the competition")
    return user_path(given or Path("submissions", competition, "manifest.csv"))


def _validated_output(client: Client, kernel: Kernel, pushed: Pushed) -> Path:
    output = pushed.outputs(kernel.folder) / kernel.output_name
    if not output.is_file() or content_hash(output) != pushed.valid_output:
        raise KitError(f"{pushed.run} has no validated output here; run `kit kaggle fetch {kernel.folder}`")
    for dataset, stamp in pushed.stamps.items():
        if served_stamp(client, dataset) != stamp:
            raise KitError(f"{dataset} has changed since {pushed.run}, whose scoring run would refuse it; push again")
    return output


def _keep(file: Path, manifest: Path, digest: str) -> Path:
    """A copy named by its content, which nothing else will ever overwrite."""
    suffix = file.suffix.lower()
    copy = manifest.parent / "submitted" / f"{digest[:16]}{'.csv' * (suffix in ('.gz', '.bz2', '.xz'))}{suffix}"
    with atomic_write(copy) as stream:
        stream.write(file.read_bytes())
    if content_hash(copy) != digest:
        raise KitError(f"{file}: changed while it was being read; try again")
    return copy


def _score(client: Client, ref: int) -> float | None:
    """The public score, or None while it is pending."""
    try:
        answer = client.call("competitions", "submission", ref, expect=r"Status: +(\w+)")
    except CallError as error:
        if error.status == 404:  # not listed yet
            return None
        raise
    fields = dict(re.findall(r"(?m)^(Error|Public Score): *(.*)$", answer.string)[::-1])
    if answer[1] == "PENDING":
        return None
    score = _as_score(fields.get("Public Score"))
    if answer[1] != "COMPLETE" or score is None:
        raise KitError(
            f"submission {ref} has no score, so none is recorded: {fields.get('Error', 'none was published')}"
        )
    return score


def _as_score(text: str | None) -> float | None:
    try:
        score = float(text or "")
    except ValueError:
        return None
    return score if math.isfinite(score) else None
