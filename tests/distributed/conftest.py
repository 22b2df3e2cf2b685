import pytest


@pytest.fixture(scope="module")
def client():
    """Two worker processes, as the current client."""
    pytest.importorskip("distributed")
    from hornbeam.distributed.connecting import local_client

    with local_client(n_workers=2) as client:
        yield client
