"""What competitors fit to out-of-fold forecasts. Each takes (members, rows[, classes]) and gives both blends."""

import contextlib
import io
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegressionCV, RidgeCV

Loss = Callable[[np.ndarray, np.ndarray], float]  # of the truth and a blend


def hill_climb(past: np.ndarray, truth: np.ndarray, future: np.ndarray, loss: Loss, rounds: int = 100) -> tuple:
    """Caruana's ensemble selection, with replacement, up to its best round."""
    picks, total, history = np.zeros(len(past)), np.zeros(past.shape[1:]), []
    for size in range(1, rounds + 1):
        lowest, best = min((loss(truth, (total + member) / size), at) for at, member in enumerate(past))
        picks[best] += 1
        total += past[best]
        history.append((lowest, picks / size))
    weights = min(history, key=lambda step: step[0])[1]
    return np.tensordot(weights, past, 1), np.tensordot(weights, future, 1)


def hillclimbers(past: np.ndarray, truth: np.ndarray, future: np.ndarray, loss: Loss) -> tuple:
    from hillclimbers import climb_hill, partial

    frames = (pd.DataFrame(values.T).rename(columns=str) for values in (past, future))

    def metric(truth: pd.Series, blend: pd.Series) -> float:
        return loss(truth.to_numpy(), blend.to_numpy())

    options = {"objective": "minimize", "negative_weights": True, "plot_hill": False, "return_oof_preds": True}
    with contextlib.redirect_stdout(io.StringIO()):
        return climb_hill(pd.DataFrame({"y": truth}), *frames, "y", eval_metric=partial(metric), **options)[::-1]


def ridge(past: np.ndarray, truth: np.ndarray, future: np.ndarray, logs: bool) -> tuple:
    there, back = (np.log1p, np.expm1) if logs else (np.asarray, np.asarray)
    model = RidgeCV(there(truth).var() * np.logspace(-3, 4, 15)).fit(there(past).T, there(truth))
    return back(model.predict(there(past).T)), back(model.predict(there(future).T))


def logistic(past: np.ndarray, truth: np.ndarray, future: np.ndarray) -> tuple:
    def features(values: np.ndarray) -> np.ndarray:
        values = values.clip(1e-6, 1 - 1e-6)
        return np.log(values / (1 - values)).T if values.ndim == 2 else np.hstack(np.log(values))

    model = LogisticRegressionCV(Cs=np.logspace(-3, 1, 5), scoring="neg_log_loss", solver="newton-cholesky")
    model.fit(features(past), truth)
    return tuple(
        model.predict_proba(features(values))[:, 1 if values.ndim == 2 else slice(None)] for values in (past, future)
    )


def decide(past: np.ndarray, truth: np.ndarray, future: np.ndarray, loss: Loss, ordered: bool) -> np.ndarray:
    """Labels by the best threshold on a grid, or by cuts or class weights from Nelder and Mead's search."""
    classes = int(truth.max()) + 1
    if classes == 2:
        return 1 * (future > min(np.linspace(0.01, 0.99, 99), key=lambda cut: loss(truth, 1 * (past > cut))))
    if not ordered:
        weights = minimize(lambda w: loss(truth, (past * w).argmax(axis=1)), np.ones(classes), method="Nelder-Mead").x
        return (future * weights).argmax(axis=1)
    past, future = (values @ np.arange(classes) if values.ndim == 2 else values for values in (past, future))
    cuts = minimize(
        lambda c: loss(truth, np.searchsorted(np.sort(c), past)), np.arange(1, classes) - 0.5, method="Nelder-Mead"
    ).x
    return np.searchsorted(np.sort(cuts), future)
