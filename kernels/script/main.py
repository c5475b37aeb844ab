"""A script kernel with a module of its own, which the metadata lists under `code`."""

from members import long_and_short_memory

import kit

run = kit.runtime()
results = kit.read_results(run.find("results.csv")).matches
members = long_and_short_memory(results, run.find("fixtures.csv"))
blended = kit.blend(members, metric="log-loss", method="mean", sample=run.sample())
print(blended.save(run.working / "submission.csv"))
