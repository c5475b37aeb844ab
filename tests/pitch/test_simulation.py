import os
import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from kit import KitError
from kit.pitch._engine import record_games
from kit.pitch._geometry import CELLS, cell_of
from kit.pitch._occupancy import occupancy

ROOT = Path(__file__).parents[2]
IN_NUMPY = runpy.run_path(str(ROOT / "scripts/bench/peers/pitch_numpy.py"))


def assert_same_means(sample, expected, size=np.inf):
    error = sample.std(axis=0) * np.sqrt(1 / len(sample) + 1 / size)
    np.testing.assert_array_less(abs(sample.mean(axis=0) - expected), 3.5 * error)


@pytest.mark.parametrize(("name", "games"), [("game_by_game", 20), ("vectorised", 3000)])
def test_the_engine_plays_the_same_game_as_numpy(match, name, games):
    assert_same_means(match.games.to_numpy(), IN_NUMPY[name](match._rules, games, 1800).mean(axis=0), games)


@pytest.mark.parametrize("steps", [900, 1800])
def test_any_step_gives_the_goals_and_shots_of_the_continuous_game(model, steps):
    matchup = model._overlay(model._number("Team 03"), model._number("Team 04"), neutral=False)
    shots = occupancy(matchup) * matchup.shot
    games = model.simulate("Team 03", "Team 04", 10_000, steps=steps).games.to_numpy()
    assert_same_means(games, np.concatenate([(shots * matchup.goal).sum(axis=1), shots.sum(axis=1)]))


def test_a_long_walk_settles_into_the_boltzmann_distribution(model, match):
    # An eighth of the usual step, with nothing to interrupt it.
    rules = match._rules
    walk = rules._replace(drift=rules.drift / 8, spread=rules.spread / np.float32(8**0.5), chances=0 * rules.chances)
    path = record_games(walk, range(512), steps=1800, seed=0)
    settled = (path.side == 0) & (np.arange(1800) % 900 >= 300)[None]
    seen = np.bincount(cell_of(np.column_stack([path.x[settled], path.y[settled]])), minlength=CELLS) / settled.sum()

    def distance(field):
        return abs((seen - field.stationary().to_numpy().T.ravel()).reshape(6, 10, 4, 10).sum(axis=(1, 3))).sum() / 2

    field = model.field("Team 01", "Team 02", venue="home")
    assert distance(field) < 0.03
    assert distance(replace(field, noise=field.noise * 1.2)) > 0.06


def test_a_trajectory_is_one_of_the_games_and_keeps_the_laws(match):
    game = int(match.games["away_goals"].idxmax())
    path = match.trajectory(game)
    counts = [
        ((path["team"] == team) & path["event"].isin(events)).sum()
        for events in (["goal"], ["goal", "miss"])
        for team in ("Team 01", "Team 02")
    ]
    assert counts == match.games.iloc[game].tolist()
    assert path["x"].between(0, 120).all()
    assert path["y"].between(-40, 40).all()
    assert path["team"][0] != path["team"][900]
    changes = (path["team"] != path["team"].shift(-1)).drop([899, 1799])
    assert changes[path["event"].isin(["goal", "turnover"])].all()
    assert not changes[path["event"] == ""].any()
    shots = path[path["event"].isin(["goal", "miss"])].groupby("team")["x"].mean()
    assert shots["Team 02"] < 30 < 90 < shots["Team 01"]


def test_a_game_follows_from_its_seed_and_number(model, match):
    pd.testing.assert_frame_equal(model.simulate("team 01", "TEAM 02", 100).games, match.games[:100])
    assert not model.simulate("Team 01", "Team 02", 100, seed=1).games.equals(match.games[:100])


def test_several_devices_share_the_games_and_give_the_same_ones(model, match, tmp_path):
    model.save(tmp_path / "pitch.kit")
    script = """
import kit
from kit.pitch import _engine
play, shards = _engine._play_all, []
def watched(*arguments, **options):
    counts = play(*arguments, **options)
    shards.append({(shard.device.id, shard.data.shape) for shard in counts[0].addressable_shards})
    return counts
_engine._play_all, _engine._CPU_BATCH = watched, 100
kit.pitch.load_model("pitch.kit").simulate("Team 01", "Team 02", 500).games.to_csv("games.csv", index=False)
assert shards == [{(device, (_engine._GROUP, 100)) for device in range(3)}] * 2, shards
"""
    subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"JAX_NUM_CPU_DEVICES": "3", "PYTHONPATH": str(ROOT)},
        cwd=tmp_path,
        check=True,
    )
    np.testing.assert_array_equal(pd.read_csv(tmp_path / "games.csv"), match.games[:500])


def test_the_distributions_agree(model, match):
    scores = match.scores.to_numpy()
    outcomes = [np.tril(scores, -1).sum(), scores.trace(), np.triu(scores, 1).sum()]
    np.testing.assert_allclose(match.chances, outcomes, atol=3e-4)
    assert match.goal_difference[1] == pytest.approx(scores.trace(-1))
    assert match.summary["goal_difference"] == pytest.approx(match.goal_difference @ match.goal_difference.index)
    assert sorted(model.simulate("Team 01", "Team 02", 1).chances) == [0.2, 0.2, 0.6]


def test_neutral_ground_favours_neither_side(model, match):
    there, back = (
        model.simulate(*teams, 5000, neutral=True).games for teams in (model.teams_[:2], model.teams_[1::-1])
    )
    assert_same_means(there.to_numpy(), back.to_numpy()[:, [1, 0, 3, 2]].mean(axis=0), 5000)
    assert match.games["home_shots"].mean() > there["home_shots"].mean() + 0.3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"away": "Team 2"}, r"found the team 'Team 2' \(did you mean 'Team 02'"),
        ({"away": "team 01"}, "on both sides"),
        ({"games": 0}, "games: found '0', expected a whole number from 1"),
        ({"games": 10**9}, "to 10,000,000"),
        ({"steps": 1000}, "a multiple of 90"),
        ({"seed": -1}, "seed: found"),
    ],
)
def test_a_bad_request_is_refused(model, arguments, message):
    with pytest.raises(KitError, match=message):
        model.simulate(**{"home": "Team 01", "away": "Team 02", **arguments})
