"""What a blend makes of the scores that Kaggle gave: placeholders, and those of earlier blends."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from kit import KitError, KitWarning, blend, score
from kit.blending import BlendRecord, Ledger
from kit.tables import content_hash

MANIFEST = Path("manifest.csv")


class Season:
    """A manifest of a contest's members, to which blends are added as a submission adds them."""

    def __init__(self, game, metric):
        self.game, self.metric, self.public = game, metric, game.truth.sample(600, random_state=0)
        for name, member in game.members.items():
            member.to_csv(f"{name}.csv", index=False)
            Ledger(MANIFEST).put({f"{name}.csv": {"score": str(self.score(member))}})

    def score(self, submission):
        return int(1e5 * score(submission, self.public, metric=self.metric, kind=self.game.kind)) / 1e5

    def blend(self, **options):
        return blend(MANIFEST, metric=self.metric, kind=self.game.kind, public_rows=600, **options)

    def submit(self, blended, name="blend.csv"):
        blended.save(name)
        record = BlendRecord.find(content_hash(name), [Path()])
        cells = {"score": self.score(name), "ref": 1, "sha256": content_hash(name), "recipe": "recipe.json"}
        cells |= {"predicted": record.predicted.score, "predicted_error": record.predicted.error}
        Ledger(MANIFEST).put({name: {key: str(value).replace("nan", "") for key, value in cells.items()}})
        return cells["score"]


@pytest.fixture
def season(contest, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda kind="multi-class", metric="log-loss": Season(contest(kind, rows=3000), metric)


@pytest.mark.parametrize(
    ("kind", "metric"), [("multi-class", "log-loss"), ("binary", "brier"), ("regression", "rmsle")]
)
def test_a_real_score_sharpens_the_next_prediction(season, kind, metric):
    run = season(kind, metric)
    first = run.blend()
    real = run.submit(first)
    second = run.blend()
    assert "the scores and the split pass the test" in str(second)
    assert second.submission.equals(first.submission)
    assert second.predicted_score.score == pytest.approx(real, abs=2e-5)
    assert second.predicted_score.error < first.predicted_score.error / 20


def test_and_that_of_a_blend_with_a_new_member(season):
    run = season()
    everyone = pd.read_csv(MANIFEST)
    everyone[:-1].to_csv(MANIFEST, index=False)
    run.submit(run.blend())
    Ledger(MANIFEST).put({"f.csv": {"score": str(everyone["score"].iloc[-1])}})
    taught = run.blend()
    everyone.to_csv(MANIFEST, index=False)
    assert taught.predicted_score.error < run.blend().predicted_score.error / 2
    assert abs(taught.predicted_score.score - run.score(taught.submission)) < 3 * taught.predicted_score.error


def test_a_refuted_prediction_ends_the_trust_until_the_score_is_put_right(season):
    run = season()
    right = run.score(run.game.members["c"])
    Ledger(MANIFEST).put({"c.csv": {"score": f"{right - 0.04:.5f}"}})  # too small a slip to show by itself
    first = run.blend()
    assert first.predicted_score.is_refuted_by(run.submit(first))
    with pytest.warns(KitWarning, match="blend.csv: scored .* standard errors away. So a member's score is wrong"):
        wary = run.blend()
    assert (wary.recipe.method, wary.predicted_score) == ("exponential", None)
    Ledger(MANIFEST).put({"c.csv": {"score": str(right)}})
    assert run.blend().recipe.method == "leaderboard"


def test_a_clipped_blend_is_no_test_and_is_a_member_like_any_other(season):
    run = season()
    first = run.blend(clip={"draw": (0.2, 0.45)})
    run.submit(first)
    assert np.isnan(pd.read_csv(MANIFEST)["predicted_error"].iloc[-1])
    second = run.blend()
    assert (second.recipe.method, second.weights.loc["blend.csv", "weight"] != 0) == ("leaderboard", True)
    assert blend(MANIFEST, recipe=first.recipe).submission.equals(first.submission)


def test_nor_is_one_that_negative_weights_took_out_of_range(season):
    run = season("binary", "brier")
    run.submit(run.blend(method="mean", weights=[3, -2, 0, 0, 0, 0]))
    assert pd.read_csv(MANIFEST)[["predicted", "predicted_error"]].iloc[-1].isna().tolist() == [False, True]


def test_a_blend_whose_members_are_gone_is_held_to_its_recorded_prediction(season):
    run = season()
    real = run.submit(run.blend())
    pd.read_csv(MANIFEST)[1:].assign(predicted=real - 0.1).to_csv(MANIFEST, index=False)
    with pytest.warns(KitWarning, match="empty its predicted_error"):
        assert run.blend().recipe.method == "exponential"


@pytest.mark.parametrize("method", ["leaderboard", "exponential"])
@pytest.mark.parametrize("cells", [{"score": "0.0"}, {"score": "", "ref": "7", "sha256": ""}])
def test_a_placeholder_is_no_score(season, method, cells):
    run = season()
    Ledger(MANIFEST).put({"a.csv": cells})
    with pytest.warns(KitWarning, match="'a.csv'; `kit kaggle scores`"):
        blended = run.blend(method=method)
    assert blended.weights.loc["a.csv", "weight"] == 0
    assert run.blend(method="mean").weights.loc["a.csv", "weight"] == pytest.approx(1 / 6)
    pd.read_csv(MANIFEST)[1:].to_csv(MANIFEST, index=False)
    assert blended.submission.equals(run.blend(method=method).submission)


def test_a_zero_counts_where_it_is_a_poor_score_or_is_vouched_for():
    members = [pd.DataFrame({"id": [1, 2], "y": values}) for values in ([1.0, 2.0], [1.5, 1.5])]
    assert blend(members, [0.3, 0], metric="r2").weights["weight"].tolist() == pytest.approx([0.75, 0.25])
    with pytest.warns(KitWarning, match="far ahead"):
        assert blend(members, [0, 0.5], metric="mae", allow_odd_members=True).weights["weight"].iloc[0] == 0.75
    with pytest.raises(KitError, match="only scores of 0"):
        blend(members, [0, 0], metric="mae")
