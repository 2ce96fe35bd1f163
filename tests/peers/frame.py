"""What the peers share: their clock, and where their tables go."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

figures: dict[str, float] = {}


@contextmanager
def timed(name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    figures[name] = figures.get(name, 0.0) + time.perf_counter() - start


def run(main: Callable[..., None]) -> None:
    """Times `main` on the command line's arguments, and prints the figures as JSON."""
    with timed("seconds"):
        main(*sys.argv[1:])
    print(json.dumps(figures))


def read(folder: str, name: str, columns: list[str] | None = None) -> pa.Table:
    return pq.read_table(Path(folder, name), columns=columns)


def write(folder: str, name: str, table: pa.Table) -> None:
    Path(folder, name).mkdir(parents=True, exist_ok=True)
    pq.write_table(table, Path(folder, name, "part.parquet"), compression="zstd")


def writer(folder: str, name: str, schema: pa.Schema) -> pq.ParquetWriter:
    Path(folder, name).mkdir(parents=True, exist_ok=True)
    return pq.ParquetWriter(Path(folder, name, "part.parquet"), schema, compression="zstd")
