"""The workflow on Dask, where no process holds the whole table. These modules need the `dask` extra."""
