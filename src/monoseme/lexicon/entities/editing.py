"""Adding to the entities of an earlier build."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monoseme.core.arrays import to_arrow, to_numpy
from monoseme.core.key_table import ABSENT, KeyTable
from monoseme.lexicon.entities.claims import name_keys
from monoseme.lexicon.entities.grouping import bounds_of
from monoseme.lexicon.entities.stored import SCHEMA


def aliases_in(entities: pa.Table) -> np.ndarray:
    """The key of each reading's name."""
    return name_keys(_readings(entities)[1].field("alias"))


def extended(earlier: pa.Table, later: pa.Table) -> pa.Table:
    """The earlier entities, with the readings of the names that they lack."""
    earlier = earlier.cast(SCHEMA)
    (old_owners, old), (owners, new) = _readings(earlier), _readings(later)
    fresh = KeyTable(aliases_in(earlier)).find(name_keys(new.field("alias"))) == ABSENT
    things = np.flatnonzero(~_is_word(earlier))
    keys, firsts = np.unique(name_keys(earlier["name"])[things], return_index=True)
    same = KeyTable(keys).find(name_keys(later["name"]))
    homes = np.where(
        (same == ABSENT) | _is_word(later), len(earlier) + np.arange(len(later)), np.append(things[firsts], 0)[same]
    )
    owners = np.append(old_owners, homes[owners[fresh]])
    every = _with_readings(
        pa.concat_tables([earlier, later]), owners, pa.concat_arrays([old, new.filter(to_arrow(fresh))])
    )
    return every.sort_by([("name", "ascending"), ("fame", "descending")])


def _is_word(entities: pa.Table) -> np.ndarray:
    return to_numpy(pc.equal(entities["type"].cast(pa.string()), "word"))


def _readings(entities: pa.Table) -> tuple[np.ndarray, pa.StructArray]:
    lists = entities["aliases"].combine_chunks()
    return to_numpy(pc.list_parent_indices(lists)), lists.flatten()


def _with_readings(entities: pa.Table, owners: np.ndarray, readings: pa.StructArray) -> pa.Table:
    """A thing that is left with none goes."""
    bounds = bounds_of(owners, len(entities))
    lists = pa.ListArray.from_arrays(
        to_arrow(bounds.astype(np.int32)), readings.take(to_arrow(np.argsort(owners, kind="stable")))
    )
    place = SCHEMA.get_field_index("aliases")
    return entities.set_column(place, SCHEMA.field(place), lists).filter(to_arrow(np.diff(bounds) > 0))
