import pytest


@pytest.fixture
def save(tmp_path):
    def write(content, name="sample"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
