import pytest


@pytest.fixture(autouse=True)
def no_other_jobs(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
