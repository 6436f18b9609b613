from pathlib import Path

import pytest

from mutatis.formats import read_document


@pytest.fixture(scope="session")
def parse():
    def call(name, content, source="en", target="de"):
        data = content.encode() if isinstance(content, str) else content
        return read_document(Path(name), source, target, data)

    return call


@pytest.fixture
def save(tmp_path):
    def call(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return call
