from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.text import Text
from scipy.spatial.distance import pdist

from kit import KitError
from kit.pitch._game_plot import _kept_apart

LONG = "Borussia Verein für Leibesübungen 1900 Mönchengladbach"
ODD = r"<b>$\oops$ WolverhamptonWanderersWomensFootballClub"


def notes(ax):
    return [text.get_text().replace("\n", " ") for text in ax.texts if text.get_text().strip()]


def test_plots_show_the_numbers(model, match):
    field = model.field("Team 01")
    arrows = field.plot(30).collections[-1]
    np.testing.assert_allclose(arrows.U, field.force(30)[0].to_numpy()[2::5, 2::5].ravel())
    bars = match.plot_goal_difference()
    np.testing.assert_allclose([bar.get_height() for bar in bars.patches], 100 * match.goal_difference)
    assert sum(len(marks.get_offsets()) for marks in match.plot_game(3).collections) == match.games.iloc[3, 2:].sum()
    assert match.plot_heat_map().collections[0].get_array().mean() == pytest.approx(1)


@pytest.mark.parametrize("plot", ["plot", "plot_stationary", "plot_scores", "plot_goal_difference", "plot_game"])
def test_long_names_stay_text_and_inside_a_narrow_figure(model, match, plot):
    field = replace(model.field("Team 01"), attacker=LONG, defender=ODD)
    named = replace(match, home_team=LONG, away_team=ODD)
    figure, ax = plt.subplots(figsize=(3.6, 4.5), layout="constrained")
    getattr(field if hasattr(field, plot) else named, plot)(ax=ax)
    figure.draw_without_rendering()
    assert figure.get_tightbbox().y0 >= 0
    labels = [ax.title, *ax.texts, *([ax.xaxis.label, ax.yaxis.label] if ax.axison else [])]
    for label in labels:
        assert all(figure.bbox.contains(*corner) for corner in label.get_window_extent().corners()), label
    letters = "".join("".join(label.get_text().split()) for label in labels)
    assert "".join(LONG.split()) in letters
    assert "".join(ODD.split()) in letters
    assert ax.bbox.width > 0.6 * figure.bbox.width
    assert "<b>" not in named._repr_html_()


def test_the_away_side_attacks_to_the_left_as_in_the_games(model, match):
    field = model.field("Team 02", "Team 01", venue="away")
    left, right = field.plot(30), field.plot(30, toward="right")
    assert notes(left) == ["← Team 02 attack to the left"]
    assert notes(right) == ["Team 02 attack to the right →"]
    assert set(notes(match.plot_heat_map())) == {"Team 01 attack to the right →", *notes(left)}
    turned, plain = left.collections[-1], right.collections[-1]
    np.testing.assert_allclose([120 - turned.X, -turned.Y, -turned.U, -turned.V], [plain.X, plain.Y, plain.U, plain.V])
    shares = field.plot_stationary(30).collections[0].get_array()
    np.testing.assert_allclose(shares[::-1, ::-1] / shares.size, field.stationary(30))
    over_time = replace(field, defender=ODD).plot_over_time([0, 90]).figure
    over_time.draw_without_rendering()
    assert sum(text.get_text() == notes(left)[0] for text in over_time.findobj(Text)) == 2
    with pytest.raises(KitError, match="found 'up', expected left or right"):
        field.plot(toward="up")


@pytest.mark.parametrize("plot", ["plot", "plot_stationary"])
def test_colours_mean_the_same_at_each_minute_and_for_both_sides(model, plot):
    home, away = model.field("Team 02", "Team 04", venue="home"), model.field("Team 04", "Team 02", venue="away")
    drawn = [getattr(field, plot)(minute).collections[0] for field, minute in ((home, 0), (home, 90), (away, 45))]
    assert len({colours.get_clim() for colours in drawn}) == 1
    assert all(colours.get_array().max() <= colours.get_clim()[1] for colours in drawn)


def test_a_game_gives_its_number_and_every_goal(match):
    game = int(match.games["home_goals"].idxmax())
    (home, away), goals = match.games.iloc[game, :2], match.goals(game)
    assert [(goals["team"] == team).sum() for team in ("Team 01", "Team 02")] == [home, away]
    ax = match.plot_game(game + 1, counted_from=1)
    assert ax.get_title() == f"Game {game + 1:,}: Team 01 {home}-{away} Team 02"
    minutes = ", ".join(f"{minute}'" for minute in goals["minute"][goals["team"] == "Team 01"])
    assert f"★ Team 01: {minutes}" in notes(ax)
    stars = np.vstack([marks.get_offsets() for marks in ax.collections[1::2]])
    assert len(stars) == home + away
    assert pdist(stars).min() >= 8


def test_stars_move_only_where_one_would_hide_another():
    places = np.array([[119.0, 0.5], [60, 20], *[[119, 0.5]] * 9])
    stars = _kept_apart(places)
    np.testing.assert_array_equal(stars[:2], places[:2])
    assert pdist(stars).min() >= 8
    assert stars[:, 0].max() <= 120


@pytest.mark.parametrize("game", [0, 5001, -1, 2.7])
def test_a_game_that_was_not_played_is_refused(match, game):
    with pytest.raises(KitError, match="expected a whole number from 1 to 5,000"):
        match.plot_game(game, counted_from=1)


def test_what_is_shown_of_one_game_agrees_with_its_score(match):
    one = replace(match, neutral=True, games=match.games[match.games["home_goals"] > match.games["away_goals"]][:1])
    assert str(one).splitlines()[:2] == [
        "Team 01 v Team 02 on neutral ground, 1 game (too few to tell the chances)",
        "Team 01 won 100.0%, drawn 0.0%, Team 02 won 0.0%",
    ]
