from collections import defaultdict

import jax
import matplotlib.pyplot as plt
import numpy as np
import optax
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from kit import Embeddings, KitError, Relational, backtest, load_model
from kit.cli import main
from kit.models import _walk_forward
from kit.models._embeddings import _learning

OUTCOMES = ["home", "draw", "away"]
YEARS, SPAN = 2.5, 914


pytestmark = pytest.mark.filterwarnings("ignore:.*the other way round:kit.KitWarning")  # random rematches


@pytest.fixture(scope="module")
def results():
    """Matches on random days, with a long break, neutral venues, teams that play twice a day, and a latecomer."""
    random = np.random.default_rng(0)
    days = np.sort(random.choice(np.r_[0:500:4, 700:1400:4], 400))
    sides = np.array([random.permutation(6 + (day > 1100))[:2] for day in days])
    return pd.DataFrame(
        {
            "date": pd.Timestamp("2010-01-01") + pd.to_timedelta(days, "D"),
            "home_team": [f"T{team}" for team in sides[:, 0]],
            "away_team": [f"T{team}" for team in sides[:, 1]],
            "home_score": random.poisson(0.8 + sides[:, 0] / 4),
            "away_score": random.poisson(0.5 + sides[:, 1] / 4),
            "neutral": random.random(400) < 0.2,
        }
    ).drop_duplicates(["date", "home_team", "away_team"])


@pytest.fixture(scope="module")
def relational(_league):
    return Relational().fit(_league)


class SlowGrounding:
    """The template, one rule and one earlier match at a time, from the tables of weights that users see."""

    def __init__(self, model, results, teams):
        self.model, self.played = model, list(results.itertuples())
        self.own = defaultdict(lambda: np.zeros(3), zip(teams, model.params_["embeddings"], strict=True))

    def earlier(self, team, date, days):
        before = [match for match in self.played if match.date < date]
        recent = [match for match in before if (before[-1].date - match.date).days < days]
        return [match for match in recent if team in (match.home_team, match.away_team)]

    def types(self, team, date):
        novelty = np.exp(-len(self.earlier(team, date, 500)) / 20)
        return np.r_[1, self.own[team] + novelty * self.model.params_["newcomer"]]

    def means(self, team):
        sums, total = defaultdict(float), np.exp(self.model.params_["log_doubt"])
        weights = self.model.predicate_weights_
        for match in self.earlier(team, pd.Timestamp.max, SPAN):
            hosted = match.home_team == team
            scored, conceded = (match.home_score, match.away_score)[:: 1 if hosted else -1]
            gaps = np.diff([other.date for other in self.played if other.date >= match.date])
            facts = {"win": scored > conceded, "draw": scored == conceded, "loss": scored < conceded}
            facts |= {"scored": scored, "conceded": conceded, "goal_difference": scored - conceded}
            facts["recency"] = sum(min(gap.days, 7) for gap in gaps) / 7
            true = weights[[bool(eval(predicate, {}, facts)) for predicate in weights.index]]
            is_recency = true.index.str.startswith("recency")
            weight, outcome = true[is_recency].prod(), true[~is_recency].sum()
            opponent = self.types(match.away_team if hosted else match.home_team, match.date)
            at_home = 0.5 if match.neutral else float(hosted)
            for venue, share in (("earlier home", at_home), ("earlier away", 1 - at_home)):
                sums[venue, "played"] += weight * share * opponent
                sums[venue, "outcome"] += weight * share * outcome * opponent
            total += weight
        return defaultdict(lambda: np.zeros(4), {body: value / total for body, value in sums.items()})

    def heads(self, home, away):
        types = {"home": self.types(home, pd.Timestamp.max), "away": self.types(away, pd.Timestamp.max)}
        means = {"home": self.means(home), "away": self.means(away)} if self.model.predicates else {}
        said = np.zeros(2)
        for rule in self.model.rule_weights_.itertuples():
            other = types["away"] if rule.matches == "this" else means[rule.side][rule.matches, rule.atom]
            said += np.array([rule.edge, rule.draw]) * types[rule.side][rule.type] * other[rule.opponent_type]
        return said

    def chances(self, home, away, neutral):
        edge, draw = (
            (self.heads(home, away) + [-1, 1] * self.heads(away, home)) / 2 if neutral else self.heads(home, away)
        )
        win, loss = expit(np.array([edge, -edge]) - np.logaddexp(0, draw))
        return [win, 1 - win - loss, loss]


@pytest.mark.parametrize(
    "model",
    [Embeddings(years=YEARS), Relational(years=YEARS), Relational(years=YEARS, predicates="paper")],
    ids=["embeddings", "relational", "paper"],
)
def test_forecasts_equal_a_slow_grounding_of_the_template(model, results):
    model.fit(results)
    random = np.random.default_rng(0)
    for name in {"pair", "history", "newcomer"} & set(model.params_):  # every rule must count for something
        model.params_[name] = model.params_[name] + random.normal(0, 0.2, model.params_[name].shape)
    slow = SlowGrounding(model, results, pd.unique(results[["home_team", "away_team"]].to_numpy().ravel()))
    for home, away, neutral in (("T6", "T1", False), ("T2", "T5", True), ("T0", "unseen", False)):
        fast = model.predict_match(home, away, neutral=neutral, allow_new=True)
        assert_allclose(fast, slow.chances(home, away, neutral), atol=1e-10)
    assert_allclose(model.embeddings_.loc["T6"], slow.types("T6", pd.Timestamp.max)[1:])


@pytest.mark.parametrize("most_examples", [40, 1000])
def test_training_grounds_its_matches_as_forecasts_do(results, most_examples, monkeypatch):
    """Its window and its histories start later than the results do."""
    monkeypatch.setattr(_learning, "_MOST_HISTORY_EXAMPLES", most_examples)
    last = results["date"].max()
    model = Relational(years=1, max_steps=0).fit(results, valid_from=last)
    assert model.loss_path_["valid"].iloc[-1] == pytest.approx(model.scores_.loc["valid", "log_loss"], abs=1e-12)


def test_between_fits_each_result_moves_the_first_dimension_by_elos_step(results):
    model = Embeddings().fit(results[results["date"] < "2013-06-01"])
    slope = model.rule_weights_.set_index(["type", "opponent_type"])["edge"].pipe(lambda w: w[1, 0] - w[0, 1]) / 2
    match = pd.DataFrame({"date": ["2013-06-02"], "home_team": "T1", "away_team": "T2", "neutral": True})
    said = model.predict(match).iloc[0]
    won, lost = (
        Embeddings().fit(model.results_).update(match.assign(home_score=score, away_score=1)).embeddings_
        for score in (2, 0)
    )
    gap = (won - lost).loc[["T1", "T2", "T3"]]
    assert_allclose(gap, np.outer([1, -1, 0], [0.4 * slope, 0, 0]), atol=1e-12)
    surprise = 1 - said["home"] - said["draw"] / 2
    assert (won - model.embeddings_).loc["T1", "embedding_1"] == pytest.approx(0.4 * slope * surprise, abs=0.01)


def test_matches_beyond_the_history_have_no_say(league):
    changed = league.assign(home_score=league["home_score"].where(league["date"] > "2015-01-01", 9))
    before, after = (Relational(years=1).fit(each).predict_match("Team 01", "Team 02") for each in (league, changed))
    assert_allclose(before, after, atol=1e-9)


def test_refits_follow_the_history_and_share_compiled_code(league, monkeypatch, caplog):
    monkeypatch.setattr(_walk_forward, "_LEAST_NEW_MATCHES", 1)
    trained, learn = [], Relational.learn
    monkeypatch.setattr(
        Relational,
        "learn",
        lambda self, m, split, **rest: trained.append(split.train.stop) or learn(self, m, split, **rest),
    )
    with jax.log_compiles():  # of a size that no other test has compiled
        backtest(league, Relational(size=5, years=2), start=league["date"][620])
    assert set(np.diff(trained)) == {30, 35}  # a tenth of two years' matches, in whole rounds
    compiled = [line for line in caplog.messages if line.startswith("Compiling jit(_slope)")]
    assert len(compiled) == 2  # the pair rules, and the rules over history


def test_a_promoted_team_starts_as_earlier_ones_turned_out(league):
    """Each season's bottom place goes to a new club, which loses by three in one world and wins by three in another."""
    season = (league.index // 90).astype(str)
    chances = []
    for lead in (-3, 3):
        world = league.copy()
        for side, other in (("home", "away"), ("away", "home")):
            new = world[f"{side}_team"] == "Team 10"
            world.loc[new, f"{side}_team"] = "Promoted " + season[new]
            world.loc[new, [f"{side}_score", f"{other}_score"]] = [3 + lead, 3]
        chances.append(Embeddings().fit(world).predict_match("Next", "Team 01", neutral=True, allow_new=True)["home"])
    assert chances[0] < 0.2
    assert chances[1] > 0.45


def test_teams_that_are_all_alike_get_no_strong_opinions():
    """Many teams with a few matches each, which free embeddings would fit perfectly."""
    random = np.random.default_rng(0)
    sides = np.array([random.permutation(200)[:2] for _ in range(1000)])
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(1000) // 20, "D")
    coins = pd.DataFrame({"date": dates, "winner": sides[:, 0], "loser": sides[:, 1]})
    for model in (Embeddings(), Relational()):
        assert model.fit(coins, test_fraction=0.3).scores_.loc["test", "log_loss"] < np.log(2) + 0.015
        assert "draw" not in model.rule_weights_


def test_the_rules_over_history_have_no_say_in_the_embeddings(relational, league):
    """Among thousands of teams, they would memorise results there."""
    assert_allclose(relational.embeddings_, Embeddings().fit(league).embeddings_, atol=1e-12)


def test_thresholds_suit_the_sport(relational, league):
    assert {"scored > 0", "conceded > 2", "goal_difference < -1", "recency > 10"} < {
        *relational.predicate_weights_.index
    }
    scaled = league.assign(home_score=80 + 10 * league["home_score"], away_score=80 + 10 * league["away_score"])
    points = Relational().fit(scaled)
    assert {"scored > 80", "goal_difference > 10"} < set(points.predicate_weights_.index)
    assert_allclose(points.predict_match("Team 01", "Team 02"), relational.predict_match("Team 01", "Team 02"))


def test_only_chosen_predicates_are_read(league):
    routs = league.assign(home_score=league["home_score"] * 3, away_score=league["away_score"] * 3 + 0.0)
    routs.loc[routs["home_score"] > routs["away_score"], "home_score"] += 5
    paper, margins = (
        [Relational(predicates=chosen).fit(each).predict_match("Team 01", "Team 02") for each in (league, routs)]
        for chosen in ("paper", ["win", "Goal diff"])
    )
    assert paper[0].equals(paper[1])
    assert not np.allclose(*margins, atol=1e-3)


def test_the_tables_agree_with_each_other_and_with_forecasts(relational):
    table, ratings = relational.embeddings_, relational.ratings_
    assert_allclose(ratings.loc[table.index, table.columns], table)
    said = relational.predict_match("Team 01", "Team 02", details=True)
    assert_allclose(said.filter(like="away_embedding"), table.loc["Team 02"])
    assert said["home_rating"] == pytest.approx(ratings.loc["Team 01", "rating"])
    assert ratings["rating"].corr(ratings["embedding_1"]) > 0.7
    assert ratings["rating"].mean() == pytest.approx(1500, abs=30)


def test_the_map_labels_each_team_at_its_point(relational):
    ax = relational.plot_embeddings(["team 03", "Team 01"], dimensions=(3, 1))
    points = {label.get_text(): tuple(label.xy) for label in ax.texts}
    assert points == {team: tuple(relational.embeddings_.loc[team].iloc[[2, 0]]) for team in ("Team 03", "Team 01")}
    with pytest.raises(KitError, match="two from 1 to 3"):
        relational.plot_embeddings(dimensions=(0, 1))
    plt.close(ax.figure)


def test_another_size_and_an_optax_optimiser(league):
    model = Embeddings(size=5, optimizer=optax.adam(0.05), max_steps=30).fit(league)
    assert model.loss_path_["train"].iloc[-1] < model.loss_path_["train"].iloc[0] - 0.02
    assert (model.embeddings_.std() > 0.01).tolist() == [True] * 5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"size": 0}, "from 1 to 32"),
        ({"size": 2.5}, "whole number"),
        ({"years": float("nan")}, "more than 0"),
        ({"predicates": "win,scord"}, "did you mean 'scored'"),
        ({"predicates": []}, "expected all, paper, win"),
        ({"predicates": "recency"}, "how a match ended"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(KitError, match=message):
        Relational(**settings)


def test_the_command_line(league, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    league.to_csv("results.csv", index=False)

    def kit(command):
        return main(command.split())

    assert not kit("fit results.csv --model relational --predicates win,loss --predicates recency --years 3 -o m")
    model = load_model("m")
    assert (model.predicates, model.years) == (["win", "loss", "recency"], 3)
    assert not kit("embeddings m --top 2 -o teams.csv --rules rules.csv")
    assert "recency > 10" in capsys.readouterr().out
    assert_allclose(pd.read_csv("teams.csv", index_col="team"), model.embeddings_)
    pd.testing.assert_frame_equal(pd.read_csv("rules.csv"), model.rule_weights_)

    kit("fit results.csv --model prior -o prior")
    for command, message in (
        ("embeddings prior", "found the model prior, expected embeddings or relational"),
        ("embeddings m --rules m", "input"),
        ("backtest results.csv --from 2016-01-01 --model elo --model prior --size 2", "not of elo or prior"),
    ):
        assert kit(command) == 1
        assert message in capsys.readouterr().err
    assert load_model("m").settings == model.settings
