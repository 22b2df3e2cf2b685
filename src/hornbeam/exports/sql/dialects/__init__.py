"""How each database writes names and values, and what it calls the few functions that differ."""

from hornbeam.exports.sql.dialects.duckdb import DuckDB
from hornbeam.exports.sql.dialects.mysql import MySQL
from hornbeam.exports.sql.dialects.postgresql import PostgreSQL
from hornbeam.exports.sql.dialects.spark import Spark
from hornbeam.exports.sql.dialects.sqlite import SQLite
from hornbeam.exports.sql.dialects.standard import Dialect

DIALECTS: dict[str, Dialect] = {
    "sqlite": SQLite(),
    "duckdb": DuckDB(),
    "postgresql": PostgreSQL(),
    "postgres": PostgreSQL(),
    "mysql": MySQL(),
    "mariadb": MySQL(),
    "spark": Spark(),
    "hive": Spark(),
}
