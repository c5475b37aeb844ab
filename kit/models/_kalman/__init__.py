"""The Kalman model: what it reads from matches, its constants, its forecast, and the class that users hold."""

from ._model import Kalman

__all__ = ["Kalman"]
