import numpy as np
import pandas as pd
import pytest

from kit import KitError, KitWarning
from kit.pitch import Model, ball_moves, read_events


@pytest.fixture
def two(table):
    return table[table["match_id"].isin(["001", "003"])].reset_index(drop=True)


def as_in_the_talk(table):
    clock = pd.to_datetime(table["time"], unit="s").dt.strftime("%H:%M:%S.%f").str[:-3]
    place = {"location.x": table["x"], "location.y": table["y"] + 40}
    return pd.DataFrame({"team": table["team"], "time": clock, "type": table["type"].str.title(), **place})


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_a_saved_table_comes_back_whole(two, tmp_path, suffix):
    events = read_events(two)
    events.save(tmp_path / f"events.{suffix}")
    pd.testing.assert_frame_equal(read_events(tmp_path / f"events.{suffix}").table, events.table)


def test_five_columns_give_the_matches_halves_and_goals(two, tmp_path):
    with pytest.warns(KitWarning, match="kicks off"):
        flat = read_events(as_in_the_talk(two))
    whole = read_events(two)
    columns = ["period", "time", "team", "type", "x", "y", "goal"]
    pd.testing.assert_frame_equal(flat.table[columns], whole.table[columns], check_dtype=False)
    assert flat.matches["neutral"].tolist() == [True, True]
    flat.save(tmp_path / "flat.csv")
    pd.testing.assert_frame_equal(read_events(tmp_path / "flat.csv").matches, flat.matches)
    effects = Model().fit(flat).dynamics_.effects
    assert not effects[1].any(), "no home advantage without a home side"


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.sort_values(["period", "time"], kind="stable"),
        lambda table: table.assign(time=table["time"] + 2700 * (table["period"] - 1)),
        lambda table: table.assign(time=pd.to_timedelta(table["time"], unit="s")),
        lambda table: table.assign(y=table["y"] + 40),
        lambda table: table.assign(team=table["team"].str.upper(), type=table["type"].str.upper() + "."),
        lambda table: table.drop(columns="match_id"),
        lambda table: table.drop(columns="period"),
        lambda table: table.assign(**{"shot.outcome.name": np.where(table["goal"], "Goal", "")}).drop(columns="goal"),
    ],
)
def test_other_spellings_give_the_same_moves(two, change):
    pd.testing.assert_frame_equal(ball_moves(read_events(change(two))), ball_moves(read_events(two)))


def test_extra_time_counts_toward_the_score_alone(two):
    winner = two.iloc[[0]].assign(period=3, type="own goal", team=two["away_team"].iloc[0])
    longer = pd.concat([two, winner])
    longer.loc[longer["match_id"] == "001", "home_score"] += 1
    matches, before = read_events(longer).matches, read_events(two).matches
    assert matches["home_extra"].tolist() == [1, 0]
    assert matches["home_goals"].equals(before["home_goals"])


@pytest.mark.parametrize(
    "repeat",
    [
        lambda table: pd.concat([table, table]),
        lambda table: table.loc[table.index.repeat(2)],
        lambda table: pd.concat([table, table[table["goal"]].assign(restart=True)]),
        lambda table: pd.concat([table, table.assign(match_id="copy of " + table["match_id"])]),
        lambda table: pd.concat([table, table]).drop(columns="period"),
        lambda table: pd.concat([table, table]).drop(columns=["match_id", "home_team", "away_team", "date"]),
    ],
)
def test_repeated_events_count_once(two, repeat):
    with pytest.warns(KitWarning, match=f"left out [\\d,]+ repeated events, with {two['goal'].sum()} goals"):
        found = read_events(repeat(two).drop(columns=["home_score", "away_score"]))
    columns = ["period", "time", "team", "type", "x", "y", "goal"]
    pd.testing.assert_frame_equal(found.table[columns], two[columns])


def test_a_copy_that_was_rounded_is_a_repeat_and_a_pass_a_step_away_is_not(two):
    with pytest.warns(KitWarning, match=f"left out {len(two):,} repeated events"):
        read_events(pd.concat([two, two.round({"time": 2, "x": 1, "y": 1})]))
    one = two[two["type"] == "pass"][:1]
    others = [one.assign(x=one["x"] + 0.1), one.assign(y=one["y"] + 0.1), one.assign(time=one["time"] + 0.02)]
    assert len(read_events(pd.concat([two, *others])).table) == len(two) + 3


def test_a_repeated_shot_counts_once_where_kick_offs_tell_the_goals(two):
    with pytest.warns(KitWarning, match="kicks off"), pytest.warns(KitWarning, match="repeated events"):
        found = read_events(two.loc[two.index.repeat(2)].drop(columns="goal"))
    pd.testing.assert_frame_equal(found.table, two)


def test_a_match_played_again_on_another_date_is_no_repeat(two):
    again = two.assign(match_id="again " + two["match_id"], date=two["date"] + pd.Timedelta(days=100))
    assert len(read_events(pd.concat([again, two])).matches) == 4


def test_events_in_any_order_are_put_in_the_order_of_play(table):
    table["match_id"] = table["match_id"].str[::-1]  # so that ids do not follow the dates
    shuffled = table.drop_duplicates(["match_id", "period", "time"]).sample(frac=1, random_state=0)
    expected = shuffled.sort_values(["date", "match_id", "period", "time"], ignore_index=True)
    pd.testing.assert_frame_equal(read_events(shuffled).table, expected)


def test_summing_a_few_matches_at_a_time_changes_nothing(table, model, monkeypatch):
    whole = ball_moves(read_events(table))
    for module in ("_events", "_flat"):
        monkeypatch.setattr(f"kit.pitch.{module}.ROWS_AT_ONCE", 5000)
    events = read_events(table)
    assert len(list(events.batches())) > 3
    pd.testing.assert_frame_equal(ball_moves(events), whole)
    for found, expected in zip(Model().fit(events).dynamics_, model.dynamics_, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-6)


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_a_saved_table_is_refused_as_any_other_is(two, tmp_path, suffix):
    two.loc[5, "x"] = 300
    for name, columns in (("own", two.columns), ("other", two.columns[::-1])):
        getattr(two[columns], f"to_{suffix}")(path := tmp_path / f"{name}.{suffix}", index=False)
        with pytest.raises(KitError, match=f"row {7 if suffix == 'csv' else 6}, column 'x': found '300'"):
            read_events(path)


def test_a_saved_table_may_be_edited_by_hand(two, write):
    header, *rows = two.to_csv(index=False).splitlines()
    edited = write("\n".join([header, "", *rows, "," * 13, ""]))
    pd.testing.assert_frame_equal(read_events(edited).table, two)


def cell(column, value):
    return lambda table: table.assign(**{column: table[column].astype(object).mask(table.index == 5, value)})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns="x"), "has no column 'location.x'"),
        (lambda table: table.drop(columns="away_team"), "has no column 'away_team'"),
        (lambda table: table[:0], "no rows"),
        (cell("x", 300), "row 5, column 'x': found '300', expected 0 to 120"),
        (cell("time", "soon"), "row 5, column 'time': found 'soon'"),
        (lambda table: table.assign(goal=True), "found 'pass', expected a shot, since it is a goal"),
        (cell("period", 1.5), "expected a period from 1 to 5"),
        (cell("team", "Leeds"), "found 'Leeds', expected the match's home or away team"),
        (cell("date", pd.Timestamp("2013-01-01")), "the same value as in the match's first row"),
        (lambda table: table.assign(time=table["time"] * 1000), "expected the time into the period"),
        (lambda table: table.assign(x=table["x"] / 1.2), "expected a pitch of 120 by 80"),
        (lambda table: table.assign(x=table["x"].where(table["period"] == 1, 120 - table["x"])), "from its own team"),
        (lambda table: as_in_the_talk(table).sample(frac=1, random_state=0), "add a column|in the order of play"),
        (lambda table: table[table["team"] == table["home_team"]], "expected two teams"),
    ],
)
def test_a_bad_table_is_one_error(two, change, message):
    with pytest.raises(KitError, match=message):
        read_events(change(two))
