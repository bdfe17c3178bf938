import pytest

from ssde_live.loading import load_model


@pytest.fixture(scope="session")
def model():
    return load_model(None)
