"""Writes tables as CSV files and as SQLite databases."""

import csv
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

Row = Mapping[str, object]


def write_csv(path: Path, rows: Sequence[Row], quote_all: bool = False) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
        writer.writerow(rows[0].keys())
        writer.writerows(row.values() for row in rows)


def column_type(name: str, value: object) -> str:
    if name == "id":
        return "INTEGER PRIMARY KEY"
    return {str: "TEXT", float: "REAL"}.get(type(value), "INTEGER")


def write_database(path: Path, tables: Mapping[str, Sequence[Row]], views: Mapping[str, str] | None = None) -> None:
    """A table's first row gives its columns and their types."""
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA page_size = 1024")  # small, since the binary embeds these files
        for table, rows in tables.items():
            columns = ", ".join(f'"{name}" {column_type(name, value)}' for name, value in rows[0].items())
            database.execute(f'CREATE TABLE "{table}" ({columns})')
            values = ", ".join(f":{name}" for name in rows[0])
            database.executemany(f'INSERT INTO "{table}" VALUES ({values})', rows)
        for view, table in (views or {}).items():
            database.execute(f'CREATE VIEW "{view}" AS SELECT * FROM "{table}"')
