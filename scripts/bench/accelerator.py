"""On an accelerator

The batched jobs, warm, from simulated data, beside NumPy on the same machine's processor.
"""

import sys
import warnings

import jax
from measure import PEERS, heading, report, warm_seconds
from seasons import warm_race

import kit

sys.path.append(str(PEERS))
from pitch_numpy import vectorised

GAMES, STEPS = 100_000, 1800


def pitch() -> None:
    model = kit.pitch.Model().fit(kit.pitch.simulate_season(4))
    rules = model.simulate("Team 01", "Team 02", 100)._rules
    ours = warm_seconds(lambda: model.simulate("Team 01", "Team 02", GAMES, progress=False), 3)
    theirs = warm_seconds(lambda: vectorised(rules, GAMES, STEPS), 1)
    report(f"{GAMES:,} games of the ball simulator", f"{ours:.2f} s", f"NumPy {theirs:.1f} s", f"{theirs / ours:.0f}x")


if __name__ == "__main__":
    warnings.simplefilter("ignore", kit.KitWarning)
    if kit.runtime().accelerator == "cpu":
        sys.exit("JAX sees no accelerator")
    print(f"On one {jax.devices()[0].device_kind}, under JAX {jax.__version__}.\n")
    heading()
    warm_race()
    pitch()
