"""The manual's shell blocks that talk to Kaggle, run against the stand-in."""

import re
import shlex
import shutil
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import kit.kaggle
from kit.cli import main
from kit.competitions import MarchMania
from kit.kaggle import _client

ROOT = Path(__file__).parents[2]


@pytest.fixture
def follow(kaggle, monkeypatch):
    monkeypatch.setattr(kit.kaggle, "Client", partial(kit.kaggle.Client, poll_interval=0.01))

    def follow(page):
        for block in re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL):
            for line in block.replace("scripts/push", "kit kaggle push").splitlines():
                program, *arguments = shlex.split(line, comments=True)
                if program == "kit":
                    assert main(arguments) == 0, line
                else:
                    done = _client.subprocess.run([sys.executable, "-m", program, *arguments], timeout=60)
                    assert done.returncode == 0, done

    return follow


def test_the_round_trip(kaggle, follow, write):
    sample = write("id,won\n1,0.5\n2,0.4\n", "sample_submission.csv")
    write("id,won\n1,0.3\n2,0.8\n", "submission.csv")
    kaggle.competitions["my-competition"] = {sample.name: sample.read_bytes()}
    follow("kaggle.md")
    assert pd.read_csv("submissions/my-competition/manifest.csv")["score"].tolist() == [0.61, 0.62]
    assert pd.read_csv("submission.csv")["won"].between([0.25, 0.75], [0.3, 0.8], inclusive="neither").all()


def test_a_competition_from_its_download_to_a_push(kaggle, follow, tmp_path):
    files = MarchMania.simulate(tmp_path / "made-up", seasons=4, teams=18)
    kaggle.competitions["march-machine-learning-mania-2026"] = {f.name: f.read_bytes() for f in files.iterdir()}
    kaggle.run = lambda _: {"files": {"submission.csv": Path("submission.csv").read_bytes()}}
    shutil.copytree(ROOT / "kernels/march-mania", "kernels/march-mania", ignore=shutil.ignore_patterns("output"))
    follow("march-mania.md")
    assert kaggle.requests("SaveKernel")[0]["competitionDataSources"] == ["march-machine-learning-mania-2026"]
