"""March Mania

The 2026 folder, on the games that Kaggle scored. The boosted model follows raddar's notebook as far as compact results
allow, and is tuned on 2003 to 2010. `constants.py` scores the kit's settings there too; later years were in view.
The top 1% is judged on tournaments drawn from the honest forecast and on a made-up field, both fresh, so it is as good
as those assumptions. Box scores and rankings are simulated, at the real size, and no gain is claimed for them.
"""

import shutil
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from measure import PEERS, data, heading, kit_command, paired, race, report, report_gain, run
from scipy.special import logit

import kit
from kit.competitions import MarchMania

sys.path.append(str(PEERS))
import raddar_boost

FOLDER, MARKETS = data("march-mania", "2026"), data("march-mania", "markets")
FIRST, LAST = 2011, 2025
ROUNDS = ["last 32", "last 16", "last 8", "last 4", "final", "champion"]


def base() -> None:
    past = MarchMania(FOLDER).backtest(FIRST, LAST)
    boosted = raddar_boost.forecast(FOLDER, range(FIRST, LAST + 1))[past.games["ID"]].to_numpy()
    losses = past.losses().assign(boosted=(boosted - past.games["won"]) ** 2)
    for gender, own in [*losses.groupby(past.games["gender"]), ("both", losses)]:
        mean, what = own.mean(), f"{gender}, {FIRST} to {LAST}, {len(own):,} games, Brier score"
        rivals, gap = f"boosted {mean['boosted']:.4f}, seeds {mean['seeds']:.4f}", paired(own["kit"] - own["boosted"])
        target = "ahead, <= 0.1873" if gender == "men" else "ahead"
        report_gain(what, f"{mean['kit']:.4f}", rivals, gap, target, gap.mean < 0 and mean["kit"] <= 0.1873)
    ours = MarchMania(FOLDER, markets=MARKETS / "spreads-men.csv.gz").backtest(FIRST, LAST, "men").losses()["kit"]
    plain = losses["kit"][ours.index]
    report_gain(
        "men, with the seasons' spreads", f"{ours.mean():.4f}", f"without {plain.mean():.4f}", paired(ours - plain)
    )


def round_tables() -> None:
    tables = sorted(MARKETS.glob("rounds-*"))
    march, alone = (MarchMania(FOLDER, markets=tables, market_weight=weight) for weight in (0.5, 1))
    for season in (2024, 2025):
        losses = march.backtest(season, season).losses()
        mean = losses.mean()
        rivals = f"without {mean['without markets']:.4f}, the market alone {mean['the markets alone']:.4f}"
        wanted = ("< 0.1178", mean["kit"] < 0.1178) if season == 2025 else ()
        gap = paired(losses["kit"] - losses["without markets"])
        report_gain(f"{season}, both genders, with the round tables", f"{mean['kit']:.4f}", rivals, gap, *wanted)
    gaps = []
    for table in tables:
        _, genders, season = table.stem.split("-")
        given = pd.read_csv(table, index_col=0)
        spellings = march._files[genders[:-1]].spellings
        given.index = given.index.str.lower().str.replace(r"\W", "", regex=True).map(spellings)
        found = alone.rounds(genders[:-1], int(season))[ROUNDS].reindex(given.index)
        gaps.append(np.nanmean(np.abs(found.to_numpy() - given.to_numpy())))
    what = "a round table and the bracket fitted to it: mean gap, worst of four"
    report(what, f"{max(gaps):.4f}", "", "", "< 0.01", max(gaps) < 0.01)


def prize() -> None:
    march = MarchMania(FOLDER, markets=sorted(MARKETS.glob("rounds-*-2025*")))
    for what, season in (("2025 with markets", 2025), ("2026 without", 2026)):
        table = march.entries(2, season=season).chances
        honest, one, two = table["chance"][["honest", "entry 1", "any entry"]]
        ours = f"one entry {one:.1%} at a cost of {table['cost']['entry 1']:.4f}; two {two:.1%}"
        ratio = f"{one / honest:.0f}x" if honest else ""
        report(f"chance of the top 1%, {what}", ours, f"honest {honest:.2%}", ratio, ">= 3x", one >= 3 * honest)

    real = sorted(data("march-mania", "entries-2017").iterdir())
    entries, honest = march.entries(2, rivals=real, gender="men", season=2017), march.backtest(2017, 2017, "men").games
    scores = [kit.score(own, FOLDER, metric="brier") for own in (*entries.tables, honest[["ID", "Pred"]])]
    theirs = [pd.read_csv(path).set_axis(["ID", "Pred"], axis=1).set_index("ID")["Pred"].clip(0, 1) for path in real]
    field = np.array([((own[honest["ID"]].to_numpy() - honest["won"]) ** 2).mean() for own in theirs])
    told = [f"{score:.4f} (behind {(field < score).sum()})" for score in scores]
    chance = entries.chances["chance"]
    report(
        "2017, among 7 real entries: Brier score as it was played",
        f"{told[0]} and {told[1]}",
        f"honest {told[2]}; theirs {field.min():.4f} to {field.max():.4f}",
        f"beforehand {chance['any entry']:.1%} for the top 1%, honest {chance['honest']:.1%}",
    )
    gaps = [logit(own[honest["ID"]].clip(0.01, 0.99).to_numpy()) - logit(honest["Pred"]) for own in theirs]
    report(
        "their distance from the kit, in log odds a team (median)",
        f"{np.median(np.std(gaps, axis=1)) / 2**0.5:.2f}",
        "",
        "",
    )


def speed(scratch: Path) -> None:
    command = kit_command("compete", "march-mania", FOLDER, "-o", scratch / "out.csv", cached=False)
    plain, chosen = race(command, [*command, "--entries", 2], rounds=3)
    report("the 2026 folder to a validated submission, first time", plain.cost, "", "", "< 10 s", plain.seconds < 10)
    report("the same with two entries chosen", chosen.cost, "", "", "< 30 s", chosen.seconds < 30)
    folder = MarchMania.simulate(scratch / "large", seasons=22, teams=363, field=76, details=True)
    shutil.move(folder / "WMasseyOrdinals.csv", scratch)  # Kaggle has the men's alone
    rows = len(pd.read_csv(folder / "MMasseyOrdinals.csv", usecols=[0]))
    whole = run(kit_command("compete", "march-mania", folder, "-o", scratch / "out.csv", cached=False))
    report(f"a field of 76, with box scores and {rows:,} rankings", whole.cost, "", "")


if __name__ == "__main__":
    warnings.simplefilter("ignore", kit.KitWarning)
    heading()
    base()
    round_tables()
    prize()
    with tempfile.TemporaryDirectory() as scratch:
        speed(Path(scratch))
