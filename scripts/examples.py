"""Runs the manual's `python` and `bash` blocks, page by page, beside a made-up competition's files.

With --refresh, a `text` block that follows one is replaced by what it printed, and each picture that a page both draws
and shows is copied to docs/pictures. The blocks of kaggle.md need a server, and run in the tests of the Kaggle trip.
"""

import contextlib
import io
import multiprocessing
import os
import re
import shlex
import shutil
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import kit
from kit.cli import main

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"```(python|bash)\n(.*?)```(\n\n```text\n.*?```)?", re.DOTALL)


def write_competition() -> None:
    league = kit.simulate_league(teams=12, seasons=14)
    league[:-60].to_csv("results.csv", index=False)
    league[-60:-54].to_csv("this-week.csv", index=False)
    fixtures = league[-54:-44].reset_index(names="id")[["id", "home_team", "away_team"]]
    fixtures.to_csv("fixtures.csv", index=False)
    fixtures[["id"]].assign(home=0.333, draw=0.333, away=0.333).to_csv("sample_submission.csv", index=False)
    fixtures[["id"]].assign(target=["home", "away"] * 5).to_csv("truth.csv", index=False)
    for name, matches in (("mine.csv", 1780), ("theirs.csv", 1600)):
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


def run_block(names: dict[str, object], block: re.Match[str]) -> str:
    """The block, and what it printed if the page shows that."""
    language, code, shown = block.groups()
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        if language == "python":
            exec(code, names)
        for line in code.replace("\\\n", " ").splitlines() if language == "bash" else ():
            program, *arguments = shlex.split(line, comments=True)
            if (program, main(arguments)) != ("kit", 0):
                raise RuntimeError(f"`{line}` failed")
    text = "\n".join(line.rstrip() for line in printed.getvalue().strip("\n").splitlines())
    if shown and not text:
        raise RuntimeError(f"the page shows an output, but this prints nothing:\n{code}")
    return f"```{language}\n{code}```" + f"\n\n```text\n{text}\n```" * bool(shown)


def run_page(page: Path, refresh: bool) -> None:
    import matplotlib.pyplot as plt

    warnings.simplefilter("error")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_competition()
        try:
            text = BLOCK.sub(partial(run_block, {}), page.read_text())
        except BaseException as error:
            raise RuntimeError(f"an example of {page.name} is broken") from error
        plt.close("all")
        if refresh:
            page.write_text(text)
            for name in filter(os.path.exists, re.findall(r"\]\(pictures/([^)]+)\)", text)):
                shutil.copy(name, ROOT / "docs" / "pictures")


if __name__ == "__main__":
    os.environ |= {"MPLBACKEND": "agg", "OPENBLAS_NUM_THREADS": "1"}
    named = [Path(word).resolve() for word in sys.argv[1:] if word != "--refresh"]
    every = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    pages = [page for page in named or every if BLOCK.search(page.read_text()) and page.name != "kaggle.md"]
    with ProcessPoolExecutor(min(os.cpu_count() or 1, 4), multiprocessing.get_context("spawn")) as pool:
        list(pool.map(partial(run_page, refresh="--refresh" in sys.argv), pages))
    print(f"the examples of {len(pages)} pages ran")
