import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import PoissonRegressor

from kit import KitError
from kit.pitch import Events, Gaussians, Model, Poles, Shrinkage
from kit.pitch._baselines import poisson_regression, team_averages
from kit.pitch._dynamics import FIRST_TEAM, LEAGUE, overlay
from kit.pitch._geometry import CELL_CENTRES
from kit.pitch._occupancy import occupancy
from kit.pitch._regression import shrunk_rows
from kit.pitch._rules import make_rules
from kit.pitch._season import _as_events, _made_up
from kit.results import simulate_league


@pytest.mark.parametrize("basis", [Poles(), Poles(softening=2), Gaussians()])
def test_gradients_are_those_of_the_values(basis):
    points = np.vstack([np.random.default_rng(0).uniform([0, -40], [120, 40], (50, 2)), basis.centres])
    steps = np.eye(2)[:, None] * 1e-4
    slopes = [(basis.values(points + step) - basis.values(points - step)) / 2e-4 for step in steps]
    np.testing.assert_allclose(basis.gradients(points), np.stack(slopes, axis=1), atol=1e-8)


def test_shrunk_rows_solve_the_ridge_regression():
    random = np.random.default_rng(0)
    design, x, y = random.normal(size=(9, 4)), random.normal(size=(9, 6, 2)), random.normal(size=(9, 6))
    penalty = random.uniform(0.1, 3, (4, 2))
    stacked = np.einsum("sr,snd->snrd", design, x).reshape(54, 8)
    expected = np.linalg.solve(stacked.T @ stacked + np.diag(penalty.ravel()), stacked.T @ y.ravel())
    found = shrunk_rows(sparse.csr_array(design), x.mT @ x, np.einsum("snd,sn->sd", x, y), penalty)
    np.testing.assert_allclose(found.ravel(), expected, atol=1e-6)


def test_planted_fields_are_recovered_from_their_own_paths():
    basis, (x, y) = Poles(), CELL_CENTRES.T
    shapes = np.column_stack([((x - 60) ** 2 + y**2) / 30, -x, y])
    features = np.column_stack([basis.values(CELL_CENTRES), np.ones(len(x))])
    bowl, forward, wing = np.linalg.lstsq(features, shapes)[0][:-1].T
    # The bowl keeps the ball off the boundary, whose reflections would look like a force.
    planted = _made_up(basis, 4, np.random.default_rng(0))._replace(noise=3.0)
    planted.fields[:] = 0
    planted.fields[LEAGUE, :2] = bowl, 0.2 * forward
    planted.fields[FIRST_TEAM, 0], planted.fields[FIRST_TEAM + 3, 0] = 0.5 * forward, 0.4 * wing
    planted.maps[1] = 0.004

    names, tables = np.array(list("ABCD")), []
    pairs = [(home, away) for home in range(4) for away in range(4) if home != away]
    for number, pair in enumerate(pairs):
        rules = make_rules(overlay(planted, basis, *pair, neutral=False), 1800)
        for game in (2 * number, 2 * number + 1):
            table = _as_events(rules, game, seed=0).assign(match_id=str(game), date=pd.NaT, home_score=np.nan)
            sides = dict(zip(("home_team", "away_team"), names[list(pair)], strict=True))
            tables.append(table.assign(team=names[list(pair)][table["side"]], away_score=np.nan, **sides))
    model = Model(shrinkage=Shrinkage(fields=0.5)).fit(Events.ordered(pd.concat(tables)))

    near = np.hypot(x - 60, y) < 15
    assert model.dynamics_.noise == pytest.approx(3, rel=0.03)
    for attacker, defender, minute, push in [
        ("A", "C", 45, (0.5, 0)),
        ("C", "B", 45, (0, -0.4)),
        ("D", "C", 90, (0.35, 0)),
    ]:
        found = np.array([part.to_numpy().T.ravel()[near] for part in model.field(attacker, defender).force(minute)]).T
        truth = -(basis.gradients(CELL_CENTRES) @ bowl)[near] + np.array([push])
        np.testing.assert_allclose((found - truth).mean(axis=0), 0, atol=0.1)
        assert np.sqrt(((found - truth) ** 2).mean()) < 0.15


def test_the_fitted_league_has_the_seasons_shots_and_goals(season, model):
    matches = season.matches
    totals = []
    for home, away in zip(matches["home_team"], matches["away_team"], strict=True):
        matchup = model._overlay(model._number(home), model._number(away), neutral=False)
        shots = occupancy(matchup) * matchup.shot
        totals.append([*shots.sum(axis=1), (shots * matchup.goal).sum()])
    seen = [matches["home_shots"], matches["away_shots"], matches["home_goals"] + matches["away_goals"]]
    np.testing.assert_allclose(np.mean(totals, axis=0), np.mean(seen, axis=1), rtol=0.06)


def test_infinite_shrinkage_gives_every_team_the_leagues_field(season):
    model = Model("gaussians", shrinkage=Shrinkage(fields=np.inf)).fit(season)
    np.testing.assert_allclose(model.field("Team 01", "Team 03").potential(), model.field().potential(), atol=1e-4)


def test_a_short_half_life_leaves_only_the_latest_matches(season):
    latest = Events(season.table[season.table["date"] == season.table["date"].max()])
    faded, alone = Model(half_life=0.3).fit(season), Model().fit(latest)
    pd.testing.assert_frame_equal(faded.field("Team 01").potential(), alone.field("Team 01").potential(), atol=0.05)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table[(table["team"] != "Team 03") | (table["time"] < 30)], "'Team 03' has too few events"),
        (lambda table: table.assign(goal=False), "found no goal in 12 matches"),
        (lambda table: table[:0], "found no events"),
    ],
)
def test_too_little_to_learn_from_is_an_error(table, change, message):
    with pytest.raises(KitError, match=message):
        Model().fit(Events(change(table)))


@pytest.mark.parametrize(
    "make", [lambda: Model("pole"), lambda: Model(half_life=0), lambda: Poles(softening=0), lambda: Gaussians((1, 2))]
)
def test_bad_settings_are_refused(make):
    with pytest.raises(KitError, match="expected"):
        make()


def test_the_baselines_equal_their_definitions():
    league = simulate_league(teams=6, seasons=2).assign(neutral=False)
    past, coming = league[:50], league[50:]
    goals = past[["home_score", "away_score"]].to_numpy()
    sides = pd.DataFrame({"team": past[["home_team", "away_team"]].to_numpy().ravel(), "for": goals.ravel()})
    means = sides.assign(against=goals[:, ::-1].ravel()).groupby("team").mean()
    home, away = means.loc[coming["home_team"]].to_numpy(), means.loc[coming["away_team"]].to_numpy()
    np.testing.assert_allclose(team_averages(past, goals, coming), (home + away[:, ::-1]) @ [0.5, -0.5])

    pairs = league[["home_team", "away_team"]].to_numpy()
    x = pd.get_dummies(pd.DataFrame({"attack": pairs.ravel(), "defence": pairs[:, ::-1].ravel()})).assign(
        home=[1, 0] * 60
    )
    fitted = PoissonRegressor(alpha=0, tol=1e-8, max_iter=500).fit(x[:100], goals.ravel()).predict(x[100:])
    np.testing.assert_allclose(poisson_regression(past, goals, coming), fitted[::2] - fitted[1::2], atol=2e-3)
