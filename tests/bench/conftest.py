import textwrap
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, saves its checkpoints there, and leaves `sys.path` as it was."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    monkeypatch.setattr("arcade_envs.bench.execution.checkpoint._default_folder", lambda: tmp_path / "saved")


@pytest.fixture
def write():
    def write_file(name, source):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(textwrap.dedent(source))

    return write_file
