"""A check of the links that does not rest on the fit, but on the fixed weights that pairs were kept by."""

import math

import numpy as np

from linkgauge.base.arrays import Mask, Rows
from linkgauge.model.roles import SINGLES_OUT, roles_of
from linkgauge.pairs.pairs import Pairs
from linkgauge.pairs.scorer import Compared


def unsupported(pairs: Pairs, links: Compared) -> Mask:
    """Per link, whether one of its records has no link that plain weights would make.

    Such a link nearly singles out a record, and its own fields are not against it. Identical rows that make
    their own values common pass too.
    """
    scorer, count = pairs.scorer, len(pairs.records)
    own = scorer.only(np.flatnonzero(roles_of(pairs).own).tolist()).pattern_weights(links.patterns)
    best = np.maximum(scorer.pattern_weights(links.patterns), own)[links.pattern] + links.rarity
    strong = best >= math.log(pairs.records.largest) - SINGLES_OUT
    anchored = any(pairs.exclusive) | (links.patterns == 0).any(axis=1)
    sound, supported = strong & (anchored & (own >= 0))[links.pattern], np.zeros(count, bool)
    copies: Rows = pairs.copies.groups["row"].to_numpy()
    supported[np.concatenate([links.a[sound], links.b[sound], copies])] = True
    return ~(supported[links.a] & supported[links.b])
