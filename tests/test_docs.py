"""The manual's `python` and `bash` blocks run, page by page, beside a competition's files.

Those of kaggle.md need a kernel, and run in the tests of the Kaggle trip.
"""

import re
import shlex
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import kit
from kit.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"```(python|bash)\n(.*?)```", re.DOTALL)


@pytest.fixture
def competition(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    league = kit.simulate_league(teams=12, seasons=14)
    league[:-20].to_csv("results.csv", index=False)
    league[-20:-10].to_csv("this-week.csv", index=False)
    fixtures = league[-10:].reset_index(names="id")[["id", "home_team", "away_team"]]
    fixtures.to_csv("fixtures.csv", index=False)
    fixtures[["id"]].assign(home=0.333, draw=0.333, away=0.333).to_csv("sample_submission.csv", index=False)
    fixtures[["id"]].assign(target=["home", "away"] * 5).to_csv("truth.csv", index=False)
    for name, matches in (("mine.csv", 1000), ("theirs.csv", 200)):
        kit.write_submission(kit.Elo().fit(league[:matches]).predict(fixtures), name, sample="sample_submission.csv")
    pd.DataFrame({"file": ["mine.csv", "theirs.csv"], "score": [0.9966, 0.9971]}).to_csv("manifest.csv", index=False)
    random = np.random.default_rng(0)
    chances = random.dirichlet([3, 2, 3], 210)
    outcomes = [random.choice(["away", "draw", "home"], p=row) for row in chances[:200]]
    pd.DataFrame({"id": range(200), "result": outcomes}).to_csv("train.csv", index=False)
    Path("models").mkdir()
    for name in ("lgb", "xgb"):
        own = 0.8 * chances + 0.2 * random.dirichlet([1, 1, 1], 210)
        np.save(f"models/oof_{name}.npy", own[:200])
        np.save(f"models/test_{name}.npy", own[200:])
    yield
    plt.close("all")


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text()) and page.name != "kaggle.md"],
    ids=lambda page: page.name,
)
@pytest.mark.usefixtures("competition")
def test_code_blocks_run(page):
    names = {}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            program, *arguments = shlex.split(line, comments=True)
            assert (program, main(arguments)) == ("kit", 0), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\(([^):]+)\)", page.read_text())):
        text = (page.parent / target if target else page).read_text(errors="ignore")
        headings = [
            re.sub(r"[^\w -]", "", line).strip().lower().replace(" ", "-") for line in re.findall("^#+ .*", text, re.M)
        ]
        assert not anchor or anchor in headings
