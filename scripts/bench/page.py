"""Runs the named benchmarks, or all, and rewrites their sections of docs/benchmarks.md."""

import ast
import os
import platform
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from kit.tables import atomic_write

HERE = Path(__file__).parent
PAGE = HERE.parents[1] / "docs" / "benchmarks.md"
TOPICS = ["kalman", "evidence", "markets", "seasons", "march", "speed", "elo", "embeddings", "gradient", "competitions"]
TOPICS += ["boards", "stacks", "blends", "submissions", "reading", "bundle", "pitch", "careers", "timings"]
INTRODUCTION = """# Benchmarks

`KIT_DATA=... scripts/bench/all` writes this page within two hours, and `scripts/bench/all NAME` one section.
It ran on {cores} {machine} cores with no accelerator, under Python {python}, JAX {jax}, pandas {pandas} and
pyarrow {pyarrow}. Each baseline ran beside the kit. Times on a virtual machine vary up to twofold between runs, so
a ratio near its target can fall on either side. "The first time" is without the command line's cache of compiled code.
Priors and forms were not fitted; `scripts/bench/constants.py` scores other values of the settings on earlier matches.
"""


def measured(topic: str) -> str:
    """A script's docstring gives its section's title and method, and its output gives the table."""
    script = HERE / f"{topic}.py"
    title, _, method = ast.get_docstring(ast.parse(script.read_text())).partition("\n\n")
    table = subprocess.run([sys.executable, script], stdout=subprocess.PIPE, text=True, check=True).stdout
    return f"## {title} (`{topic}`)\n\n{method}\n\n{table.strip()}\n"


def main(topics: list[str]) -> None:
    if unknown := set(topics) - set(TOPICS):
        sys.exit(f"found {', '.join(unknown)}, expected some of {', '.join(TOPICS)}")
    versions = {name: version(name) for name in ("jax", "pandas", "pyarrow")} | {"python": platform.python_version()}
    introduction = INTRODUCTION.format(cores=os.cpu_count(), machine=platform.machine(), **versions)
    for topic in topics or TOPICS:
        print(section := measured(topic), flush=True)
        found = re.finditer(r"^## [^\n]* \(`(\w+)`\)\n.*?(?=\n^## |\Z)", PAGE.read_text(), re.MULTILINE | re.DOTALL)
        sections = {each[1]: each[0] for each in found} | {topic: section}
        with atomic_write(PAGE) as page:
            page.write("\n".join([introduction, *(sections[name] for name in TOPICS if name in sections)]).encode())


if __name__ == "__main__":
    main(sys.argv[1:])
