"""The ensemble notebook's recipe in plain pandas, with rows aligned by id: MANIFEST OUTPUT."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

manifest_path, output = map(Path, sys.argv[1:])
manifest = pd.read_csv(manifest_path)
weights = np.exp(490 * (manifest["score"].min() - manifest["score"]))
members = (pd.read_csv(manifest_path.parent / file, index_col="id").sort_index() for file in manifest["file"])
blend = sum(weight * member for weight, member in zip(weights, members, strict=True)) / weights.sum()
for target, amount in (("draw", 0.001), ("away", 0.0015)):
    blend["home"] -= amount
    blend[target] += amount
for column, bounds in {"home": (0.1, 0.95), "away": (0.05, 0.9), "draw": (0.125, 0.325)}.items():
    blend[column] = blend[column].clip(*bounds)
blend.div(blend.sum(axis=1), axis=0).to_csv(output)
