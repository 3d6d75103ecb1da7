"""What kind of likeness each pattern is, which says how far its pairs may speak for themselves."""

import numpy as np

from linkgauge.base.arrays import Floats, Mask
from linkgauge.model.classes import Classes
from linkgauge.model.evidence import Evidence
from linkgauge.spec.kinds import Identifier


class Likeness:
    def __init__(self, evidence: Evidence, classes: Classes, u: Floats) -> None:
        table, pairs, single = evidence.table, evidence.pairs, np.log(evidence.pairs.records.largest)
        shown, levels, roles, equal = table.shown, table.levels, classes.roles, np.log(u[table.levels.first])
        present = np.add.reduceat(shown, levels.first, axis=1)
        as_close = np.log(np.concatenate([x.cumsum() for x in levels.split(u)])) * levels.close
        by_field = np.add.reduceat(shown * as_close, levels.first, axis=1)
        close = shown @ (~levels.close & ~roles.context[levels.field]) == 0
        self.telling: Mask = present @ equal <= max(roles.witness, equal.sum() / 2)
        """Records with less in them may be junk, which is alike in its own way. They teach nothing."""
        self.plain: Mask = close & self.telling
        """Close in every lasting field."""
        self.loose: Mask = shown @ (levels.near & roles.own[levels.field]) > 0
        self.imitable: Mask = ~close | (by_field.sum(axis=1) - by_field.min(axis=1) > -single)
        """A lasting field is not close, or the likeness rests on one field."""
        own = pairs.scorer.only(np.flatnonzero(roles.own).tolist()).pattern_weights(table.patterns)
        numbered = roles.own & [isinstance(x.comparison, Identifier) for x in pairs.records.fields]
        self.certain: Mask = (own > single) & (shown[:, levels.first] @ numbered > 0)
        """An identifier is equal, and the own fields single out a record whatever else differs."""
        self.shows: Mask = (1 - present) @ classes.unrelated.T == 0
        """Per class, whether the pattern has all the fields in which that class is unrelated."""
