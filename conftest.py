import pytest


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """No test, and no example in a docstring, touches real stored work."""
    monkeypatch.setenv("GW_HOME", str(tmp_path / "home"))
