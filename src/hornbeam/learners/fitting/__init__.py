"""The steps of a fit, written once for rows in memory and rows on Dask."""
