"""Leagues, the market, context and statistics, each on matches whose true strengths are known."""

import numpy as np
import pandas as pd
import pytest

from kit import Kalman, KitError, KitWarning, backtest, load_model, read_results

pytestmark = pytest.mark.filterwarnings("ignore:.*(set aside|other way round|new to the model):kit.KitWarning")
START = "2021-03-01"


def world(levels=(0,), weeks=80, cup_every=0, seed=0):
    """Leagues of ten teams with these levels. Every so many weeks, a cup draws them all together."""
    random, rows = np.random.default_rng(seed), []
    strength = np.repeat(levels, 10) + random.normal(0, 0.3, 10 * len(levels))
    for week in range(weeks):
        strength = strength + random.normal(0, 0.04, len(strength))
        is_cup = cup_every and week % cup_every == cup_every - 1
        order = (
            random.permutation(len(strength))
            if is_cup
            else np.concatenate([10 * at + random.permutation(10) for at in range(len(levels))])
        )
        for home, away in order.reshape(-1, 2):
            day = pd.Timestamp("2020-08-01") + pd.Timedelta(weeks=week)
            rows.append(
                (day, f"T{home}", f"T{away}", "Cup" if is_cup else f"L{home // 10}", strength[home] - strength[away])
            )
    table = pd.DataFrame(rows, columns=["date", "home_team", "away_team", "league", "edge"])
    return table.assign(
        home_score=random.poisson(1.4 * np.exp(table["edge"] / 2)),
        away_score=random.poisson(1.2 * np.exp(-table["edge"] / 2)),
    )


def priced(table, name="odds"):
    home, away = (1 / (1 + np.exp(0.6 - sign * 1.6 * (table["edge"] + 0.15))) for sign in (1, -1))
    return table.assign(
        **{f"{side}_{name}": 0.95 / own for side, own in (("home", home), ("draw", 1 - home - away), ("away", away))}
    )


def miss(table, model):
    """How far the forecasts are from the true chances."""
    said = backtest(table, model, start=START, refit=False).forecasts["home"]
    return np.abs(said - 0.95 / priced(table)["home_odds"][said.index]).mean()


@pytest.mark.parametrize("named", [True, False])
def test_leagues_get_levels_from_the_matches_between_them(named):
    table = world(levels=(0.6, 0, -0.6), cup_every=8)
    model = Kalman().fit(table if named else table.drop(columns="league"))
    assert f"a level for each of 3 {'leagues' if named else 'groups'}" in model.form_
    ratings = model.ratings_["rating"]
    assert np.diff(ratings.groupby(ratings.index.str[1:].astype(int) // 10).mean()).max() < -50


@pytest.mark.parametrize("named", [True, False])
def test_forecasts_between_leagues_that_never_met_are_humble(named):
    table = world(levels=(0, 0), weeks=40)
    model = Kalman().fit(table if named else table.drop(columns="league"))
    ratings = model.ratings_["rating"]
    best, is_first = ratings.index[0], ratings.index.str.len() == 2
    for other in (ratings[is_first].index[-1], ratings[~is_first].index[-1]):
        said = model.predict_match(best, other, neutral=True)
        per_point = np.log(said["home"] / said["away"]) / (ratings[best] - ratings[other])
        ratings.attrs["own" if len(other) == len(best) else "foreign"] = per_point
    assert ratings.attrs["foreign"] < 0.92 * ratings.attrs["own"]


def test_routing_a_league_of_unknown_level_proves_little():
    table = world(levels=(0, 0), weeks=8)
    for side in ("home", "away"):
        table[f"{side}_score"] += 6 * (table[f"{side}_team"] == "T1")
    model = Kalman().fit(table)
    assert model.predict_match("T1", "T11")["home"] < 0.75 < 0.9 < model.predict_match("T1", "T2")["home"]


def test_earlier_odds_are_evidence_and_the_closing_ones_come_first():
    table = world()
    none, earlier = (miss(priced(table), Kalman(odds=odds)) for odds in ("none", "earlier"))
    assert earlier < 0.5 * none == 0.5 * miss(table, Kalman())
    assert miss(
        priced(table, "closing_odds").assign(home_odds=2.5, draw_odds=3, away_odds=3), Kalman()
    ) == pytest.approx(earlier)
    assert miss(table.assign(expected_margin=1.3 * table["edge"] + 0.2), Kalman()) < 0.7 * none


def test_own_odds_are_the_pre_match_ones_and_optional():
    table = priced(priced(world()), "closing_odds")
    assert backtest(table, start=START, refit=False).scores.index.tolist() == [
        "kalman",
        "prior",
        "odds",
        "closing odds",
    ]
    model, fixture = Kalman(odds="own").fit(table), pd.DataFrame({"home_team": ["T1"], "away_team": "T2"})
    prices = {"home": 1.2, "draw": 7, "away": 15}
    plain, closing, early = (
        model.predict(fixture.assign(**{f"{side}_{name}": price for side, price in prices.items()}))["home"][0]
        for name in ("nothing", "closing_odds", "odds")
    )
    assert plain == closing < early == pytest.approx(0.81, abs=0.04)


def test_a_model_of_the_market_goes_on_by_scores_where_the_odds_stop():
    table = priced(world(weeks=120))
    table.loc[table["date"] >= START, ["home_odds", "draw_odds", "away_odds"]] = np.nan
    assert miss(table, Kalman()) < 1.15 * miss(table, Kalman(odds="none"))


@pytest.mark.parametrize(("columns", "sign", "named"), [("home_xg,away_xg", 1, []), ("HF,AF", -1, ["HF,AF"])])
def test_any_statistic_is_a_signal(columns, sign, named):
    table = world()
    table[columns.split(",")] = np.random.default_rng(1).poisson(
        40 * np.exp(np.outer(sign * table["edge"], [0.5, -0.5]))
    )
    assert miss(table, Kalman(statistics=named)) < 0.85 * miss(world(), Kalman())


def tennis(matches=3000):
    """Even players like clay, a better rank helps, and best of five doubles every edge."""
    random = np.random.default_rng(0)
    sides = np.array([random.permutation(20)[:2] for _ in range(matches)])
    on_clay, best_of, rank = (
        random.random(matches) < 0.5,
        random.choice([3, 3, 5], matches),
        random.integers(1, 100, (matches, 2)),
    )
    strength = sides / 10 + np.where(sides % 2 == 0, 0.4, -0.4) * (2 * on_clay[:, None] - 1) - np.log(rank) / 4
    first_won = (strength[:, 0] - strength[:, 1]) * (best_of - 1) / 2 + random.logistic(size=matches) > 0
    ordered = np.where(first_won[:, None], np.hstack([sides, rank]), np.hstack([sides[:, ::-1], rank[:, ::-1]]))
    table = pd.DataFrame(ordered, columns=["winner", "loser", "winner_rank", "loser_rank"])
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(matches) // 4, "D")
    return table.assign(date=days, court=np.where(on_clay, "Clay", "Hard"), best_of=best_of)


def test_context_length_and_each_sides_covariates(tmp_path):
    Kalman(context="court", covariates=["winner_rank"]).fit(tennis()).save(tmp_path / "model.kit")
    model = load_model(tmp_path / "model.kit")

    def chance(home, away, **known):
        return model.predict_match(home, away, neutral=True, **{"home_rank": 50, "away_rank": 50} | known)["home"]

    assert chance(10, 11, court="Clay") > 0.6 > 0.4 > chance(10, 11, court="hard")
    assert chance(19, 1, best_of=5) > chance(19, 1, best_of=3) + 0.04
    assert chance(10, 12, home_rank=2) > chance(10, 12) + 0.1
    fixture = pd.DataFrame({"player1": [10], "player2": 11, "court": "Clay", "rank_1": 2, "rank_2": 50})
    assert model.predict(fixture)["home"][0] == pytest.approx(chance(10, 11, court="Clay", home_rank=2))
    with pytest.raises(KitError, match=r"known surface .*'Clay'"):
        chance(10, 11, court="Clai")
    with pytest.raises(KitError, match="no value for the covariate home_rank"):
        model.predict_match(10, 11)


def test_a_covariate_of_one_row_cannot_say_which_side_a_winner_was():
    with pytest.raises(KitError, match="cannot tell which side 'gap' favours"):
        read_results(tennis(50).assign(gap=1), covariates=["gap"])


def test_a_single_match_takes_its_covariate_and_its_date(league):
    model = Kalman(covariates=["edge"]).fit(table := world())
    fixture = table[200:201]
    home, away, edge, date = fixture.iloc[0][["home_team", "away_team", "edge", "date"]]
    said = model.predict_match(home, away, edge=edge, date=date, league="L0")
    assert said["home"] == pytest.approx(model.predict(fixture)["home"].item())
    assert np.trace(model.scorelines(home, away, edge=edge, date=date)) == pytest.approx(said["draw"])
    with pytest.raises(KitError, match="no value for the covariate edge"):
        model.scorelines(home, away)


def test_what_is_known_only_after_a_match_is_refused_or_named():
    table = world()
    half_time = np.random.default_rng(0).binomial(table["home_score"], 0.5)
    with pytest.raises(KitError, match="'HTHG' as a covariate"):
        Kalman(covariates=["HTHG"]).fit(table.assign(HTHG=half_time))
    with pytest.warns(KitWarning, match="'early' predicts implausibly well"):
        Kalman(covariates=["early"], max_steps=0).fit(table.assign(early=half_time))


@pytest.mark.parametrize("upset", [{"away_red_cards": 1.0}, {"retired": 1.0}])
def test_a_red_card_or_a_retirement_weakens_a_result(upset):
    table = world().assign(home_red_cards=0.0, away_red_cards=0.0, retired=0.0)
    rout = table[-1:].assign(
        date=pd.Timestamp("2022-02-12"), home_team="T1", away_team="T2", home_score=6, away_score=0
    )
    plain, weakened = (
        Kalman().fit(table).update(own).ratings_.loc["T1", "rating"] for own in (rout, rout.assign(**upset))
    )
    assert weakened < plain - 5


def test_two_way_odds_say_nothing_of_draws():
    table = priced(world())
    decided = 1 / table["home_odds"] + 1 / table["away_odds"]
    two_way = table.drop(columns="draw_odds").assign(
        home_odds=table["home_odds"] * decided, away_odds=table["away_odds"] * decided
    )
    model = Kalman(odds="own").fit(two_way)
    plain, helped = model.predict_match("T1", "T2"), model.predict_match("T1", "T2", home_odds=8, away_odds=1.1)
    assert plain["draw"] > 0.15 and helped["draw"] == pytest.approx(plain["draw"], abs=0.04) and helped["home"] < 0.15
    with pytest.raises(KitError, match="inverses sum to about 1"):
        model.predict_match("T1", "T2", home_odds=8, draw_odds=5, away_odds=14)


@pytest.mark.parametrize("cup_every", [0, 8])
def test_later_cups_and_double_headers_change_no_earlier_feature(cup_every):
    table = world(levels=(0.3, 0), weeks=30, cup_every=cup_every)
    later = table[-2:].assign(date=pd.Timestamp("2021-06-01"), home_team="T1", away_team=["T11", "T12"], league="Cup")
    before, after = (Kalman().features(rows)[: len(table)] for rows in (table, pd.concat([table, later])))
    pd.testing.assert_frame_equal(before, after, atol=1e-6)


def test_a_league_that_an_update_adds_has_its_own_level():
    table = world(levels=(0, 0), weeks=20)
    table["home_score"] += 6 * (table["home_team"] == "T11")
    model = Kalman().fit(table[table["league"] == "L0"]).update(table[table["league"] == "L1"])
    assert model.predict_match("T11", "T1", neutral=True)["home"] < 0.7


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"context": "FTR"}, "known only after the match"),
        ({"covariates": ["winner_rank,winner_age"]}, "one figure for each side"),
    ],
)
def test_nothing_that_tells_the_winner_gets_in(settings, message):
    with pytest.raises(KitError, match=message):
        Kalman(**settings).fit(tennis(50).assign(FTR="H", winner_age=20))


def test_a_context_is_its_own_models_alone():
    models = {"with": Kalman(context="court"), "without": Kalman()}
    assert backtest(tennis(), models, start="2021-06-01", refit=False).compare().loc["without", "high"] < 0


def test_a_named_statistic_may_be_in_some_files_only():
    table = world(weeks=10)
    assert (
        read_results([table[:20], table[20:].assign(HF=9, AF=7)], statistics=["HF,AF"]).matches["away_HF_AF"].count()
        == 30
    )
    with pytest.raises(KitError, match="no two columns for the statistic 'fouls'"):
        read_results(table, statistics=["fouls"])
