"""The peer of `ontology`. A Snapshot has one row for each id, so it compares no versions.

Usage: ontology_pandas.py RF2_FOLDER OUT
"""

import csv
from pathlib import Path

import pandas as pd
import pyarrow as pa
from frame import run, write

ROOTS = [404684003, 71388002]
IS_A = 116680003
SYNONYM = 900000000000013009
US_ENGLISH = 900000000000509007
PREFERRED = 900000000000548007
REPLACING = [900000000000526001, 900000000000527005]
CASES = {
    900000000000448009: "insensitive",
    900000000000020002: "first_insensitive",
    900000000000017005: "sensitive",
}


def active_rows(release: str, name: str, columns: str) -> pd.DataFrame:
    [path] = Path(release).rglob(f"{name}Snapshot*.txt")
    wanted = ["active", *columns.split()]
    rows = pd.read_csv(path, sep="\t", usecols=wanted, quoting=csv.QUOTE_NONE, na_filter=False)
    return rows[rows.active == 1]


def descendants(is_a: pd.DataFrame, roots: list[int] | list[str]) -> pd.Index:
    found = level = pd.Index(roots)
    while len(level):
        level = pd.Index(is_a.child_id[is_a.parent_id.isin(level)]).difference(found)
        found = found.append(level)
    return found


def retired(release: str, concepts: pd.Series) -> pd.DataFrame:
    columns = "refsetId referencedComponentId targetComponentId"
    rows = active_rows(release, "der2_cRefset_Association", columns)
    rows = rows[rows.refsetId.isin(REPLACING)]
    successor = current = rows.groupby("referencedComponentId").targetComponentId.min()
    while (chained := current.isin(successor.index)).any():
        current = current.mask(chained, successor.reindex(current, fill_value=0).to_numpy())
    current = current[current.isin(concepts)]
    return pd.DataFrame({"retired_id": current.index, "concept_id": current.to_numpy()})


def main(release: str, out: str) -> None:
    ids = active_rows(release, "sct2_Concept_", "id").id
    edges = active_rows(release, "sct2_Relationship_", "sourceId destinationId typeId")
    edges = edges[edges.typeId == IS_A]
    is_a = pd.DataFrame({"child_id": edges.sourceId, "parent_id": edges.destinationId})

    columns = "refsetId referencedComponentId acceptabilityId"
    members = active_rows(release, "der2_cRefset_Language", columns)
    members = members[(members.refsetId == US_ENGLISH) & (members.acceptabilityId == PREFERRED)]
    columns = "id conceptId languageCode typeId term caseSignificanceId"
    rows = active_rows(release, "sct2_Description_", columns)
    rows = rows[(rows.typeId == SYNONYM) & (rows.languageCode == "en") & rows.conceptId.isin(ids)]
    terms = pd.DataFrame(
        {
            "concept_id": rows.conceptId,
            "term": rows.term,
            "preferred": rows.id.isin(members.referencedComponentId),
            "case_significance": rows.caseSignificanceId.map(CASES),
        }
    )

    linkable = descendants(is_a, ROOTS)
    concepts = terms.loc[terms.preferred, ["concept_id", "term"]]
    concepts = concepts.rename(columns={"term": "preferred_term"})
    tables = {
        "concepts": concepts.assign(linkable=concepts.concept_id.isin(linkable)),
        "terms": terms[terms.concept_id.isin(linkable)],
        "is_a": is_a.drop_duplicates(),
        "retired": retired(release, ids),
    }
    for name, table in tables.items():
        write(out, name, pa.Table.from_pandas(table, preserve_index=False))


if __name__ == "__main__":
    run(main)
