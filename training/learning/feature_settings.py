"""The feature settings that travel inside a model. librosa makes the mel filters, here and nowhere else."""

from functools import cache

from librosa.filters import mel

from ssde_live.core.features import log_mel, smear
from ssde_live.core.features.settings import FeatureKind, FeatureSettings


@cache
def feature_settings(kind: FeatureKind) -> FeatureSettings:
    if kind == "log-mel-1":
        filters = mel(sr=log_mel.RATE_HZ, n_fft=log_mel.FFT, n_mels=log_mel.BANDS)
    else:
        filters = mel(
            sr=smear.RATE_HZ,
            n_fft=smear.LONG_FFT,
            n_mels=smear.BANDS,
            fmin=smear.BOTTOM_HZ,
            fmax=smear.TOP_HZ,
        )
    return FeatureSettings(kind=kind, mel_filters=filters.tolist())
