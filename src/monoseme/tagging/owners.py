"""Which rows of a user's table a post's tags and entities belong to."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from monoseme.lexicon.entities.claims import name_keys
from monoseme.tagging.directory import Directory, tag_keys
from monoseme.tagging.tagger import Tagger

AMBIGUOUS = "too ambiguous, or unknown to the lexicon"


class Owners(Directory):
    """A keyword matches the tags that spell it, and the entities that have it as their name or their parent.

    Those of them that are `resolved` also match the entity that they usually mean: "apple" matches Apple Inc.
    """

    def __init__(self, keywords: Sequence[str], owners: Sequence[int], resolved: Sequence[bool] | None = None) -> None:
        super().__init__(keywords, owners)
        self._resolved = [
            entry for i, entry in enumerate(zip(keywords, owners, strict=True)) if not resolved or resolved[i]
        ]
        self._by_entity: tuple[str, Directory] | None = None

    def of_entities(self, entities: pa.ListArray, tagger: Tagger, field: str = "name") -> tuple[np.ndarray, np.ndarray]:
        """Like `find`, for the output of `tagger.link_batch`."""
        if not (cached := self._by_entity) or cached[0] != tagger.version:
            meanings = tagger.linker.meanings([keyword for keyword, _ in self._resolved])
            more = [(name, owner) for name, (_, owner) in zip(meanings, self._resolved, strict=True) if name]
            names, owners = [*self.keywords, *(name for name, _ in more)], [*self.owners, *(owner for _, owner in more)]
            self._by_entity = cached = tagger.version, Directory(names, owners)
        names = entities.flatten().field(field)
        return cached[1].find(name_keys(names.drop_null() if names.null_count == len(names) else names))

    def unmatched(self, tagger: Tagger) -> np.ndarray:
        """For each entry, whether the tagger would give it neither as a tag nor as an entity."""
        resolved = [keyword for keyword, _ in self._resolved]
        meant = [keyword for keyword, name in zip(resolved, tagger.linker.meanings(resolved), strict=True) if name]
        own = [tag_keys(tagger.tag_batch(self.keywords)), Directory(meant, [0] * len(meant)).keys]
        return ~np.isin(self.keys, np.concatenate([*own, tagger.linker.name_keys()]))
