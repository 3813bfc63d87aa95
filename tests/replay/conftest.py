import platformdirs
import pytest


@pytest.fixture(autouse=True)
def data_folder(tmp_path_factory, monkeypatch):
    """No test touches the last game of whoever runs it."""
    folder = tmp_path_factory.mktemp("data") / "arcade-envs"
    monkeypatch.setattr(platformdirs, "user_data_path", lambda *_, **__: folder)
    return folder
