"""Football Match Probability Prediction."""

from ._competition import Football as Football
