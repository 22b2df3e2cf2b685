"""Replacing a table's values by their ranks, which is all that growth reads."""

from hornbeam.data.ranking.table import COLUMN_RECORD, RankedTable, rank_table

__all__ = ["COLUMN_RECORD", "RankedTable", "rank_table"]
