"""The peer of `distance`: SciPy's search from each source, here from an even sample of them.

Usage: distance_scipy.py TABLES OUT SAMPLE_SIZE
"""

import numpy as np
import pandas as pd
import pyarrow as pa
from frame import figures, read, run, timed, write
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

# Sources in one call, each of which returns 8 bytes for every concept.
BATCH = 50


def distances(is_a: pd.DataFrame, linked: list[str], sample_size: int) -> pa.Table:
    """A row for each linked concept, with no distances where it is not in the sample."""
    ends, ids = pd.factorize(pd.concat([is_a.child_id, is_a.parent_id]))
    children, parents = ends.astype(np.int32).reshape(2, -1)
    graph = csr_array((np.ones(len(is_a)), (children, parents)), shape=(len(ids), len(ids)))
    # Both ways at once, or each call would transpose it again.
    graph = graph.maximum(graph.T)
    nodes = ids.get_indexer(linked)
    sample = np.unique(np.linspace(0, len(linked) - 1, sample_size).round().astype(int))

    rows: list[bytes | None] = [None] * len(linked)
    with timed("search_seconds"):
        for sources in np.split(sample, range(BATCH, len(sample), BATCH)):
            found = dijkstra(graph, indices=nodes[sources])[:, nodes].astype(np.uint8)
            for source, row in zip(sources, found, strict=True):
                rows[source] = row.tobytes()
    figures.update(sources=len(linked), sampled=len(sample))
    return pa.table({"concept_id": linked, "position": range(len(linked)), "distances": rows})


def main(tables: str, out: str, sample_size: str) -> None:
    linked = sorted(read(tables, "links", ["concept_id"])["concept_id"].unique().to_pylist())
    write(out, "distances", distances(read(tables, "is_a").to_pandas(), linked, int(sample_size)))


if __name__ == "__main__":
    run(main)
