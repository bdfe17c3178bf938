import numpy as np
import pytest
from ssde_live.training.learning.feature_settings import feature_settings

from support.sounds import noise, talk


@pytest.mark.parametrize("samples", [talk(1), noise(1), np.zeros(44_100)], ids=["speech", "noise", "silence"])
def test_the_papers_image_agrees_with_librosa(samples):
    import librosa

    samples = samples.astype(np.float32)
    expected = librosa.power_to_db(librosa.feature.melspectrogram(y=samples, sr=44_100, hop_length=345))
    assert expected.shape == (128, 128)
    np.testing.assert_allclose(
        feature_settings("log-mel-1").extractor()(samples).image, expected.T, atol=0.01
    )
