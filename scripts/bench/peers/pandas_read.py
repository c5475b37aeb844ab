"""Only reads its files with pandas: the least that any validator built on it would do."""

import sys

import pandas as pd

for path in sys.argv[1:]:
    pd.read_csv(path)
