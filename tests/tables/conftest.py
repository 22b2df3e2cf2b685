import pytest

from hornbeam import read_table
from tests.cli.conftest import hornbeam  # noqa: F401


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """Reads text or bytes as a file."""
    path = tmp_path_factory.mktemp("tables") / "table[1].csv"

    def read(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read
