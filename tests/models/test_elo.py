import math

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pandas as pd
import pytest

from kit import Elo, KitError, KitWarning, backtest, simulate_league
from kit.models import elo, engine
from kit.models._compute import precise_cpu


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def notebook_match(params, a, b, result):
    """The equations in the notebook's code, where y is 0 for a home win and 1 for an away win."""
    y, rho, gamma = 1 - result, params.slope * (a - b), params.draw_width
    p_a, p_b = sigmoid(rho - gamma + params.home_advantage), sigmoid(-rho - gamma)
    p_d = max((1 - p_a - p_b) * (gamma > 0), 1e-12)
    p_a, p_d, p_b = (p / (p_a + p_d + p_b) for p in (p_a, p_d, p_b))
    if y == 0.5:
        return (p_a, p_d, p_b), a - params.k * (p_a - p_b), b + params.k * (p_a - p_b)
    return (p_a, p_d, p_b), a + params.k * (1 - y - p_a), b + params.k * (y - p_b)


def zero_sum_match(params, a, b, result):
    edge = params.slope * (a - b) + params.home_advantage
    win, loss = sigmoid(edge - params.draw_width), sigmoid(-edge - params.draw_width)
    step = params.k * (result - win - (1 - win - loss) / 2)
    return (win, 1 - win - loss, loss), a + step, b - step


@pytest.mark.parametrize("draw_width", [0.0, 0.1, 0.6])
@pytest.mark.parametrize(("rule", "play"), [(elo.NOTEBOOK, notebook_match), (elo.ZERO_SUM, zero_sum_match)])
def test_each_rule_equals_a_plain_loop(rule, play, draw_width):
    random = np.random.default_rng(0)
    sides = np.array([random.permutation(6)[:2] for _ in range(200)])
    games = elo.Games(random.integers(3, size=200) / 2, np.ones(200))
    params = elo.Params(random.normal(size=6), k=0.2, slope=1.3, draw_width=draw_width, home_advantage=0.3)
    ratings, expected = params.initial.copy(), []
    for (home, away), result in zip(sides, games.result, strict=True):
        chances, ratings[home], ratings[away] = play(params, ratings[home], ratings[away], result)
        expected.append(chances)
    with precise_cpu():
        forecasts = elo.forecasts(params, engine.plan(sides, np.arange(200), 6), games, rule)
    np.testing.assert_allclose(np.column_stack(forecasts), expected, atol=1e-12)


def test_only_the_notebooks_rule_inflates_ratings(league):
    means = {rule: Elo(rule=rule).fit(league).ratings_["rating"].mean() for rule in ("zero-sum", "notebook")}
    assert means["zero-sum"] == pytest.approx(1500, abs=0.5)
    assert means["notebook"] > 1550


def test_a_draw_keeps_a_chance_under_any_home_advantage():
    params = elo.Params(jnp.zeros(2), draw_width=0.1, home_advantage=20.0)
    assert elo.chances(params, jnp.float32(0), jnp.float32(0))[1] > 0


@pytest.mark.parametrize("rule", ["zero-sum", "notebook"])
def test_a_fit_with_rare_draws_and_a_strong_home_side_forecasts_them(league, rule):
    lost = np.random.default_rng(0).choice([0, 1, 2], len(league), p=[0.88, 0.02, 0.1])
    model = Elo(rule=rule).fit(league.assign(home_score=1, away_score=lost))
    assert 0.005 < model.predict_match("Team 01", "Team 02")["draw"] < 0.05


def test_float32_keeps_a_tiny_update():
    home, away = elo.update(elo.Params(jnp.zeros(2), k=1e-5), jnp.float32(0), jnp.float32(0), elo.Games(1.0, 0.0))
    assert (home, away) == pytest.approx((5e-6, -5e-6), rel=1e-4)


def test_it_trains_as_a_layer_under_another_model():
    """A weight upstream turns a feature into each match's home advantage."""
    random = np.random.default_rng(0)
    sides, crowd = np.array([random.permutation(4)[:2] for _ in range(300)]), random.normal(size=300)
    schedule, result = engine.plan(sides, np.arange(300), 4), 1.0 * (2 * crowd + random.logistic(size=300) > 0)
    params = elo.Params(jnp.zeros(4), draw_width=0.0, home_advantage=1.0)
    slope = jax.jit(jax.grad(lambda w: elo.log_losses(params, schedule, elo.Games(result, w * crowd)).mean()))
    weight = 0.0
    for _ in range(60):
        weight -= 4 * float(slope(weight))
    assert weight == pytest.approx(2, abs=0.5)


@pytest.mark.parametrize(
    ("optimizer", "steps"),
    [
        (optax.chain(optax.sgd(0.05), optax.keep_params_nonnegative()), 400),
        (optax.adamw(optax.warmup_cosine_decay_schedule(0, 0.03, 30, 75, 0.001)), 400),
        (optax.lbfgs(), 8),
    ],
    ids=["sgd", "adamw", "lbfgs"],
)
def test_any_optax_optimiser_nears_the_default_ones_loss(league, optimizer, steps):
    theirs = Elo(optimizer=optimizer, max_steps=steps).fit(league)
    assert theirs.loss_path_["train"].iloc[0] > theirs.scores_["log_loss"].item() + 0.005
    assert theirs.scores_["log_loss"].item() == pytest.approx(Elo().fit(league).scores_["log_loss"].item(), abs=0.005)


def test_early_stopping_keeps_the_best_step(league):
    model = Elo(optimizer=optax.adam(0.1), patience=5).fit(league, valid_fraction=0.3)
    valid = model.loss_path_["valid"]
    assert valid.index[-1] == valid.idxmin() + 5
    assert model.scores_.loc["valid", "log_loss"] == pytest.approx(valid.min(), abs=1e-12)
    assert model.scores_.loc["train", "log_loss"] == pytest.approx(model.loss_path_["train"][valid.idxmin()])


def test_an_optimiser_that_diverges_is_reported(league):
    with pytest.warns(KitWarning, match="diverged"):
        model = Elo(optimizer=optax.sgd(1e6)).fit(league)
    assert np.isfinite(model.scores_).all(axis=None)


def test_the_default_optimiser_finds_planted_constants():
    random = np.random.default_rng(0)
    league = simulate_league(teams=20, seasons=30)
    edge = 0.4 + random.logistic(size=len(league))
    constants = Elo().fit(league.assign(home_score=1 * (edge > 0.6), away_score=1 * (edge < -0.6))).constants_
    assert (constants["home_advantage"], constants["draw_width"]) == pytest.approx((0.4, 0.6), abs=0.04)
    assert constants["k"] < 0.02  # the teams are equal, so results carry no news


def test_a_newcomer_starts_where_earlier_ones_proved_to_be(league):
    losers = league.iloc[100::10].assign(away_team=lambda rows: "New " + rows.index.astype(str), home_score=9)
    model = Elo().fit(pd.concat([league, losers]))
    assert model.predict_match("Team 01", "Unheard Of", neutral=True, allow_new=True)["home"] > 0.7


def test_ratings_history_and_plot_agree(league):
    model = Elo().fit(league.replace({"Team 01": "$x^{$", "Team 02": "_hidden"}))
    history, ratings = model.history("_hidden"), model.ratings_
    assert ratings["rating"].is_monotonic_decreasing
    assert ratings.loc["_hidden"].tolist() == [history["rating"].iloc[-1], 144, league["date"].max(), True]
    ax = model.plot_ratings(["_hidden", "$x^{$"])
    ax.figure.canvas.draw()
    names = [text.get_text() for text in ax.get_legend().get_texts()]
    assert ax.lines[names.index("_hidden")].get_ydata().tolist() == history["rating"].tolist()
    with pytest.raises(KitError, match="did you mean '_hidden'"):
        model.history("hidden")


def test_the_premier_league_track(data):
    past = backtest(data / "football/premier-league", "elo", start="2006-07-01", end="2017-06-30", refit=False)
    assert (past.scores["matches"] == 4180).all()
    assert past.scores.loc["elo", "rps"] <= 0.1965
    assert past.scores.loc["prior", "rps"] == pytest.approx(0.2257, abs=2e-4)


@pytest.mark.filterwarnings("ignore::kit.KitWarning")
def test_real_tennis_is_forecast_without_knowing_the_winner(data):
    past = backtest(data / "tennis", "elo", start="2005-01-01", refit=False)
    assert "draw" not in past.forecasts
    assert past.scores.loc["prior", "log_loss"] == pytest.approx(math.log(2))
    assert 0.58 < past.scores.loc["elo", "log_loss"] < 0.65
