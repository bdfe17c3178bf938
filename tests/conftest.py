from pathlib import Path

import pytest
from hypothesis import settings

# The same examples on every run, and no deadline: the machine may be busy.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    """Measured rooms, speech and noise, which are kept beside the checkout."""
    path = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not path.is_dir():
        pytest.skip("needs the measured rooms and speech in ../shared/data")
    return path
