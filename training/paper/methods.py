"""The methods that the experiments compare, behind one interface."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg, signal, stats
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import train_test_split
from ssde_live.training.learning.dataset import Rows
from ssde_live.training.learning.feature_settings import feature_settings
from ssde_live.training.own.classifier import Classifier
from ssde_live.training.own.recipes import recipe_named

from ssde_live.core.frames.frame import Floats

_VALIDATION_SHARE = 0.2
_GMM_RATE_HZ = 16_000
_BLOCK = 500
_PREDICTOR_ORDER = 16
_COMPONENTS = 8

Predictor = Callable[[Rows], Floats]


@dataclass(frozen=True)
class Method:
    rate_hz: int
    extract: Callable[[Floats], dict[str, Floats]]
    learn: Callable[[Rows], Predictor]
    """From labelled frames, a function that gives each frame's distance."""


def method_named(name: str, epochs: int | None) -> Method:
    """Networks start from scratch: the shipped model has heard some of these rooms."""
    if name == "gmm":
        return Method(_GMM_RATE_HZ, _residual_statistics, _learn_mixtures)
    recipe = recipe_named(name, from_shipped=False)
    extractor = feature_settings(recipe.features).extractor()

    def learn(rows: Rows) -> Predictor:
        classifier = Classifier(recipe, list(np.unique(rows["distance_m"])), seed=0)
        train, validation = train_test_split(rows, test_size=_VALIDATION_SHARE, random_state=0)
        classifier.fit(train, epochs or recipe.epochs)
        classifier.weigh_experts(validation)
        return classifier.predict_m

    return Method(extractor.rate_hz, lambda samples: extractor(samples)._asdict(), learn)


def _residual_statistics(samples: Floats) -> dict[str, Floats]:
    """How peaked the linear-prediction residual is: reverberation blurs the glottis's pulses."""
    blocks = (samples / samples.std()).reshape(-1, _BLOCK).astype(float)
    lags = np.fft.irfft(np.abs(np.fft.rfft(blocks * np.hanning(_BLOCK), 2 * _BLOCK)) ** 2)
    lags[:, 0] = lags[:, 0] * (1 + 1e-6) + 1e-9
    residuals = []
    for block, lag in zip(blocks, lags, strict=True):
        predictor = linalg.solve_toeplitz(lag[:_PREDICTOR_ORDER], lag[1 : _PREDICTOR_ORDER + 1])
        residuals.append(signal.convolve(block, [1, *-predictor], "valid", "direct"))
    louder = np.array(residuals)[np.argsort(lags[:, 0])[len(blocks) // 2 :]]
    louder += np.random.default_rng(0).normal(0, 1e-6, louder.shape)  # digital silence has no moments
    kurtosis = np.log(stats.kurtosis(louder, axis=1, fisher=False))
    spectrum = np.abs(np.fft.rfft(samples))
    values = [
        kurtosis.mean(),
        kurtosis.std(),
        np.abs(stats.skew(louder, axis=1)).mean(),
        np.log(np.percentile(np.abs(louder), 99, axis=1) / louder.std(axis=1)).mean(),
        np.log(stats.kurtosis(np.ravel(residuals), fisher=False)),
        np.arcsinh(stats.skew(spectrum)),
        np.arcsinh(stats.skew(np.diff(blocks).var(axis=1))),
    ]
    return {"statistics": np.array(values, np.float32)}


def _learn_mixtures(rows: Rows) -> Predictor:
    labels_m = np.unique(rows["distance_m"])
    classes = [rows["statistics"][rows["distance_m"] == label_m].astype(float) for label_m in labels_m]
    mixtures = [
        GaussianMixture(min(_COMPONENTS, len(frames) // 20 + 1), reg_covar=1e-4, random_state=0).fit(frames)
        for frames in classes
    ]

    def predict(new: Rows) -> Floats:
        scores = [mixture.score_samples(new["statistics"].astype(float)) for mixture in mixtures]
        predicted_m: Floats = labels_m[np.argmax(scores, axis=0)]
        return predicted_m

    return predict
