"""Draws the README's picture, from simulated data."""

import tempfile
from pathlib import Path

import matplotlib.pyplot as plt

import kit

figure = plt.figure(figsize=(14, 8.5), layout="constrained")
ratings, rounds, field, routes = (part.subplots() for part in figure.subfigures(2, 2).ravel())
kit.Kalman().fit(kit.simulate_league(seasons=5)).plot_ratings(["Team 01", "Team 07", "Team 13"], ax=ratings)
with tempfile.TemporaryDirectory() as folder:
    kit.competitions.MarchMania(kit.competitions.MarchMania.simulate(folder)).plot_rounds(top=10, ax=rounds)
kit.pitch.Model().fit(kit.pitch.simulate_season(4)).field("Team 01", "Team 02").plot(minute=30, ax=field)
kit.careers.recommend(kit.careers.simulate_careers(), "USHL", 17, target="NHL").plot(ax=routes)
figure.savefig(Path(__file__).parents[1] / "docs" / "pictures" / "overview.png", dpi=90)
