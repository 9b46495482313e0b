import pytest

from honestfit.tables import limits


@pytest.fixture
def file(tmp_path):
    def write(content, name="t.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def small_parts(monkeypatch):
    """Cut even a small table into many parts and batches."""
    monkeypatch.setattr(limits, "part_bytes", lambda memory: 1000)
    monkeypatch.setattr(limits, "BATCH_ROWS", 17)
