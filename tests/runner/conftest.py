import pytest

from smtsem.runner.worker import warm_up


@pytest.fixture(autouse=True, scope="session")
def _warm_once():
    """Workers that are forked from the tests then have nothing left to load."""
    warm_up()
