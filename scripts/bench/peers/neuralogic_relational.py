"""The paper's relational template in its authors' framework: RESULTS.

Every match is an example, with both sides' earlier wins, draws and losses, and training takes the paper's 50 steps.
Rules have vector weights, which is the framework's fast form: one rule crosses all pairs of dimensions for all three
outcomes. The last line printed is the training log loss.
"""

import csv
import sys
from pathlib import Path

import neuralogic
import numpy as np
from neuralogic.core import Aggregation, Combination, Model, R, Settings, Transformation, V
from neuralogic.dataset import Dataset
from neuralogic.nn import Adam, CrossEntropy

SIZE, STEPS = 3, 50
OUTCOMES = ("win", "draw", "loss")

teams: dict[str, int] = {}
matches = []
for row in csv.DictReader(Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()):
    lead = float(row["home_score"]) - float(row["away_score"])
    sides = (teams.setdefault(row[side], len(teams)) for side in ("home_team", "away_team"))
    matches.append((row["date"], *sides, (lead <= 0) + (lead < 0)))

neuralogic.manual_seed(0)
model, crossed = Model(), SIZE * SIZE
product = [Combination.ELPRODUCT, Transformation.IDENTITY, Aggregation.AVG]
model += [R.type(team)[SIZE,] for team in teams.values()]
model += [(R.outcome(V.M, V.H, V.A)[SIZE,] <= R.get(name)(V.M, V.H, V.A)) | product for name in OUTCOMES]
pair = R.hidden.home(V.T), R.type(V.T)[crossed, SIZE], R.hidden.away(V.O), R.type(V.O)[crossed, SIZE]
model += (R.predict[3, crossed] <= pair) | product
for side in ("home", "away"):
    for venue, in_order in (("hosted", (V.T, V.O)), ("visited", (V.O, V.T))):
        past = R.get(f"{side}_{venue}")
        model += (past(V.T) <= (R.hidden.get(side)(V.T), R.outcome(V.M, *in_order), R.type(V.O))) | product
        model += (R.predict[3, crossed] <= (R.type(V.T)[crossed, SIZE], past(V.T)[crossed, SIZE])) | product
model.build(Settings(optimizer=Adam(lr=0.001), error_function=CrossEntropy()))

dataset = Dataset()
for day, home, away, outcome in matches:
    history = [
        R.get(OUTCOMES[ended])(f"m{number}", host, visitor)
        for number, (then, host, visitor, ended) in enumerate(matches)
        if then < day and {host, visitor} & {home, away}
    ]
    dataset.add(R.predict[np.eye(3)[outcome].tolist()], [R.home(home), R.away(away), *history])
built = model.build_dataset(dataset)
model.train(built, epochs=STEPS)
logits = np.array(model.test(built))
happened = logits[np.arange(len(matches)), [outcome for *_, outcome in matches]]
print(np.mean(np.logaddexp.reduce(logits, axis=1) - happened))
