import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def test_data():
    """The folder of real files, which the project does not ship."""
    folder = os.environ.get("HONESTFIT_TEST_DATA")
    if not folder:
        pytest.skip("HONESTFIT_TEST_DATA is not set")
    return Path(folder)
