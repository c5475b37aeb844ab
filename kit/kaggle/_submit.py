"""Spend a submission, and record its score beside a copy of exactly what was scored."""

import json
import math
import os
import re
import tempfile
from pathlib import Path

from kit._messages import KitError, count, warn
from kit._paths import user_path
from kit.submissions import validate
from kit.tables import content_hash

from ._client import CallError, Client
from ._datasets import served_stamp
from ._kernel import Kernel
from ._record import Pushed
from ._submissions import Submissions, Submitted

_PAGE_SIZE = 200
_UNCHECKED = "--no-validate sends a file that you know to be right"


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

    For a file that `Blend.save` wrote, the manifest also gets its recipe and predicted score.

    Args:
        entry: a file or, for a code competition, a kernel's folder: its last pushed version is submitted.
        competition: its slug.
        message: the submission's description; by default the file's name.
        sample: the sample submission; for a kernel, by default that of its push.
        metric: as for `kit.validate`.
        kind: as for `kit.validate`.
        id_column: as for `kit.validate`.
        manifest: by default `submissions/COMPETITION/manifest.csv`.
        test: the test set, whose ids count in place of the sample's.
        check: without it, the file is sent as it is, unvalidated.
        force: submit a file that the manifest shows to have been submitted already.
        time_limit: seconds to wait for the score.
        client: a `Client` with other time limits.

    Returns:
        The submission. Its `score` is None while Kaggle shows the placeholder 0; `pull_scores` fetches the real one.

    Raises:
        KitError: if the file is invalid, or Kaggle refuses it or cannot score it, with Kaggle's reason.
    """
    client, entry, submissions = client or Client(), user_path(entry), Submissions.of(competition, manifest)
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
    if (earlier := submissions.with_content(digest)) and not force and not source:
        done = "scored" if earlier["score"] else "submitted"
        raise KitError(f"{entry}: has been {done} already, as {submissions.path} shows; --force spends a submission")

    # The copy is what is sent, so a later change to the file cannot come between it and its score.
    copy = submissions.keep(entry, digest)
    if before := _allowance(client, competition):
        print(before)
    arguments = [competition, f"--message={message or entry.name}", *(source or ["-f", copy.resolve()]), "-q"]
    try:
        ref = int(client.call("competitions", "submit", *arguments, expect=r"Submission ref: (\d+)", transfer=True)[1])
    except CallError as error:
        raise CallError(f"{error}\n{before}".strip(), error.status) from error
    print("; ".join(filter(None, [f"submitted as {ref}", _allowance(client, competition)])))
    remedy = f"nothing is recorded yet, and `kit kaggle scores {competition}` will record it"
    score = client.wait(f"waiting for the score of {ref}", lambda: _score(client, ref), time_limit, remedy)
    return submissions.add(ref, score, copy, message)


def pull_scores(
    competition: str, *, manifest: str | os.PathLike[str] | None = None, client: Client | None = None
) -> list[Submitted]:
    """Refresh the manifest's scores, and add each submission that it lacks, with its file as Kaggle has it.

    Args:
        competition: its slug.
        manifest: by default `submissions/COMPETITION/manifest.csv`.
        client: a `Client` with other time limits.

    Returns:
        The submissions whose score has changed, and then those that were added.

    Raises:
        KitError: if Kaggle does not list the submissions.
    """
    client, submissions = client or Client(), Submissions.of(competition, manifest)
    arguments = [competition, "--format", "json", "--page-size", _PAGE_SIZE]
    answer = client.call("competitions", "submissions", *arguments, expect=r"(?ms)^\[.*^\]|No submissions found")[0]
    listing = json.loads(answer) if answer.startswith("[") else []
    if len(listing) == _PAGE_SIZE:
        warn(f"the client lists only the latest {_PAGE_SIZE} submissions")
    known, scores = submissions.refs(), {}
    for one in reversed(listing):
        if one["status"].endswith("COMPLETE") and (score := _as_score(one["publicScore"])) is not None:
            scores[one["ref"]] = score
        else:
            outcome = "its row stays as it is" if one["ref"] in known else "it is left out"
            warn(f"submission {one['ref']} has no score ({one['status'].split('.')[-1].lower()}), so {outcome}")
    done = submissions.refresh(scores)
    for one in reversed(listing):
        if (ref := one["ref"]) in known or ref not in scores:
            continue
        with tempfile.TemporaryDirectory(prefix="kit-") as scratch:
            try:
                client.call("competitions", "submission-download", ref, "-p", scratch, "-q", transfer=True)
                file = next(Path(scratch).iterdir())
            except (CallError, StopIteration) as error:
                warn(f"submission {ref} scored {scores[ref]}, but its file cannot be had, so it is left out ({error})")
                continue
            earlier = submissions.with_content(digest := content_hash(file))
            if earlier is None or (scores[ref] and not earlier["score"]):  # a file is listed once, with its first score
                done.append(submissions.add(ref, scores[ref], submissions.keep(file, digest), one["description"] or ""))
    return done


def _allowance(client: Client, competition: str) -> str:
    """How many submissions are left, in words. It is only ever told, since Kaggle alone decides."""
    counts = r"today: (\d+)\nLifetime submissions: (\d+)\nRemaining today: (\d+)(.*)"
    try:
        today, ever, left, remark = client.call(
            "competitions", "submission-limits", competition, expect=counts
        ).groups()
    except CallError:
        return ""
    if not any(map(int, (today, ever, left))):  # so they are until a first submission has made a team
        return ""
    renewal = "; the count starts again at midnight UTC" * (left == "0" and not remark)
    return f"{count(int(left), 'submission')} left today{remark}, {today} made{renewal}"


def _validated_output(client: Client, kernel: Kernel, pushed: Pushed) -> Path:
    output = pushed.outputs(kernel.folder) / kernel.output_name
    if not output.is_file() or content_hash(output) != pushed.valid_output:
        raise KitError(f"{pushed.run} has no validated output here; run `kit kaggle fetch {kernel.folder}`")
    for dataset, stamp in pushed.stamps.items():
        if served_stamp(client, dataset) != stamp:
            raise KitError(f"{dataset} has changed since {pushed.run}, whose scoring run would refuse it; push again")
    return output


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
