"""Finding the rows that belong to one physical sample, so that no split parts them."""

import numpy as np
import pandas as pd

from nutrispec.nutrition.columns import recognise
from nutrispec.samples.base import Samples, per_row
from nutrispec.samples.lab_values import parse_lab_values
from nutrispec.samples.spectra import Spectra

_FEWEST_OBJECTS = 20  # a spectra table's `group` column with fewer values holds categories


def find_groups(samples: Samples, column: str | None, targets: list[str]) -> tuple[np.ndarray, str]:
    """Integer codes, and what they rest on. A given column overrides everything else."""
    if column is not None:
        return _codes(_cells_or_ids(samples, column)), f"column '{samples.column_name(column)}'"
    links = {"id": _codes(samples.ids), "identical measurements": _codes(samples.fingerprints())}
    spectral = isinstance(samples, Spectra)
    for name in samples.table.columns:
        if name.casefold() == "group" and not (spectral and samples.table[name].nunique() < _FEWEST_OBJECTS):
            links[f"column '{name}'"] = _codes(_cells_or_ids(samples, name))
    groups = _join(list(links.values()))
    if spectral and (shared := _shared_lab_values(samples, groups, targets)) is not None:
        links["shared lab values"] = shared
        groups = _join([groups, shared])
    used = [name for name, codes in links.items() if codes.max() + 1 < len(codes)]
    return groups, ", ".join(used) or "row, since no id or measurement repeats"


def _shared_lab_values(samples: Samples, groups: np.ndarray, targets: list[str]) -> np.ndarray | None:
    """Codes for whole sets of lab values, if most samples share theirs with another sample."""
    names = [name for name in samples.table.columns if name in targets or recognise(name)]
    if not names:
        return None
    values = np.column_stack([parse_lab_values(samples.column(name))[0] for name in names])
    known = np.isfinite(values).any(axis=1)
    codes = _codes([row.tobytes() if known[i] else i for i, row in enumerate(values)])
    pairs = pd.DataFrame({"code": codes, "group": groups})[known].drop_duplicates()
    sharing = pairs.group[pairs.code.duplicated(keep=False)].nunique()
    return codes if sharing > pairs.group.nunique() / 2 else None


def _cells_or_ids(samples: Samples, column: str) -> list[object]:
    cells = samples.column(column)
    return [cell or ("id", name) for cell, name in zip(cells, samples.ids, strict=True)]


def _codes(keys: object) -> np.ndarray:
    folded = per_row(key.casefold() if isinstance(key, str) else key for key in per_row(keys))
    return pd.factorize(folded)[0]


def _join(links: list[np.ndarray]) -> np.ndarray:
    """Rows that share a code in any of the links, directly or through other rows."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = len(links[0])
    firsts = np.concatenate([np.unique(codes, return_index=True)[1][codes] for codes in links])
    edges = coo_array((np.ones(len(firsts)), (np.tile(np.arange(count), len(links)), firsts)), (count, count))
    return connected_components(edges, directed=False)[1]
