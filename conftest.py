import gc

import pytest


def pytest_collection_finish():
    """As in the server: the budget collects garbage, and need not look through the libraries each time."""
    gc.freeze()


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """No test, and no example in a docstring, touches real stored work."""
    monkeypatch.setenv("GW_HOME", str(tmp_path / "home"))
