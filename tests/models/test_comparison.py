import numpy as np
import pandas as pd
import pytest

from kit import Elo, KitError, backtest

START = "2014-01-01"


@pytest.fixture
def priced(league):
    """Odds that amount to 50%, 25% and 25%, with a margin; the last match has none."""
    league = league.assign(B365H=1.9, B365D=3.8, B365A=3.8)
    league.loc[719, "B365D"] = np.nan
    return league


def test_models_and_odds_meet_on_the_same_matches(priced):
    past = backtest(priced, {"mine": Elo(), "theirs": Elo(rule="notebook")}, start=START)
    assert past.scores.index.tolist() == ["mine", "theirs", "prior"]
    assert past.forecasts_of("odds").iloc[0, 3:].tolist() == pytest.approx([0.5, 0.25, 0.25])

    window = priced[priced["date"] >= START][:-1]
    outcome = 1 + np.sign(window["away_score"] - window["home_score"]).to_numpy()
    mine = -np.log(past.forecasts.iloc[:-1, 3:].to_numpy()[np.arange(len(window)), outcome])
    gap = mine + np.log(np.where(outcome == 0, 0.5, 0.25))
    against = past.compare("log-loss").loc["odds"]
    assert against[["matches", "first", "difference"]].tolist() == pytest.approx([len(gap), mine.mean(), gap.mean()])
    assert against["high"] - against["difference"] == pytest.approx(1.96 * gap.std() / len(gap) ** 0.5, rel=0.2)


def test_seasons_add_up_and_hide_odds_that_cover_only_a_part(priced):
    # One season a year, from August.
    priced["date"] = pd.to_datetime([f"{2012 + row // 90}-08-10" for row in priced.index])
    priced["date"] += pd.to_timedelta(priced.index % 90 // 5 * 16, "D")
    past = backtest(priced, "elo", start="2017-07-01")
    seasons = past.by_season()
    assert seasons["matches"].to_dict() == {"2017/18": 90, "2018/19": 90, "2019/20": 90}
    assert seasons["elo"].mean() == pytest.approx(past.scores.loc["elo", "rps"])
    assert seasons["odds"].isna().tolist() == [False, False, True]
    ax = past.plot_seasons()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["elo", "prior", "odds"]
    assert ax.lines[0].get_ydata().tolist() == seasons["elo"].tolist()


def test_the_calibration_plot_shows_observed_frequencies(priced):
    ax = backtest(priced, "elo", start=START).plot_calibration()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["elo", "odds"]
    window = priced[priced["date"] >= START][:-1]
    said, seen = ax.containers[1][0].get_data()
    assert (said[-1], seen[-1]) == pytest.approx((0.5, (window["home_score"] > window["away_score"]).mean()))


@pytest.mark.parametrize(
    ("models", "message"),
    [(["elo", "elo"], "a dict that labels"), ({"a": Elo(draws=True), "b": Elo(draws=False)}, "cannot be compared")],
)
def test_models_that_cannot_share_a_table(league, models, message):
    with pytest.raises(KitError, match=message):
        backtest(league, models, start=START)
