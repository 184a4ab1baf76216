import pytest

import predcheck as pc


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return pc.read_table(tmp_path / name, **options)

    return read


@pytest.fixture
def write(tmp_path):
    def write(text, name="table"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode("latin-1"))
        return tmp_path / name

    return write
