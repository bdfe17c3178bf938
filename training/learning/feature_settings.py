"""The feature settings that travel inside a model. librosa makes the mel filters, here and nowhere else."""

from functools import cache

from librosa.filters import mel

from ssde_live.estimate import features, log_mel
from ssde_live.estimate.model import FeatureKind, FeatureSettings


@cache
def feature_settings(kind: FeatureKind) -> FeatureSettings:
    if kind == "log-mel-1":
        filters = mel(sr=log_mel.RATE_HZ, n_fft=log_mel.FFT, n_mels=log_mel.BANDS)
    else:
        filters = mel(
            sr=features.RATE_HZ,
            n_fft=features.LONG_FFT,
            n_mels=features.BANDS,
            fmin=features.BOTTOM_HZ,
            fmax=features.TOP_HZ,
        )
    return FeatureSettings(kind=kind, mel_filters=filters.tolist())
