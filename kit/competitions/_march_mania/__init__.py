"""March Machine Learning Mania."""

from ._competition import MarchMania as MarchMania
