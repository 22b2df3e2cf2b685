"""Starting a cluster on this machine, or reaching one that runs."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.util import find_spec
from typing import Any

from hornbeam.errors import HornbeamError, InputError
from hornbeam.runtime.threads import count_threads

_SECONDS_TO_ANSWER = 4
_SECONDS_FOR_A_WORKER = 30


def connected(cluster: str) -> AbstractContextManager[Any]:
    """A client, which is Dask's current one within the context, for "local" or a scheduler's address."""
    if not all(map(find_spec, ("dask", "distributed", "pandas", "pyarrow"))):
        raise HornbeamError('A cluster needs Dask. In the project\'s folder, run: pip install ".[dask]"')
    return local_client() if cluster == "local" else _remote_client(cluster)


@contextmanager
def local_client(n_workers: int | None = None, memory_limit: str = "auto") -> Iterator[Any]:
    """Worker processes with a thread each, by default one a core, that only this machine can reach."""
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=n_workers or count_threads(None),
            threads_per_worker=1,
            memory_limit=memory_limit,
            host="127.0.0.1",
            dashboard_address=None,
            # Even without a dashboard the scheduler serves its health, by default on a fixed port.
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


async def _greet(address: str) -> None:
    """A client's own timeout does not cover the greeting, so it would wait for ever on a port that stays silent."""
    from distributed import Security
    from distributed.comm import connect

    comm = await connect(address, **Security().get_connection_args("client"))
    await comm.close()


@contextmanager
def _remote_client(address: str) -> Iterator[Any]:
    from distributed import Client

    try:
        asyncio.run(asyncio.wait_for(_greet(address), _SECONDS_TO_ANSWER))
        client = Client(address, timeout=_SECONDS_TO_ANSWER)
    except ValueError:
        raise InputError(f"A cluster is 'local' or an address such as tcp://HOST:8786, not {address!r}.") from None
    except OSError:
        raise InputError(f"No Dask scheduler answered at {address!r} within {_SECONDS_TO_ANSWER} seconds.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
        except TimeoutError:
            raise InputError(
                f"The scheduler at {address!r} got no worker in {_SECONDS_FOR_A_WORKER} seconds."
            ) from None
        yield client
