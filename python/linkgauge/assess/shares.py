"""Shares out a total when each part has a limit."""

import numpy as np

from linkgauge.base.arrays import Floats


def share_out(total: float, claims: Floats, room: Floats) -> Floats:
    """In proportion to the claims, with what a full part cannot take going to the others."""
    claims, full = claims + 1e-12, room <= 0
    while not full.all():
        parts = np.where(full, room, claims * (total - room[full].sum()) / claims[~full].sum())
        if not (over := parts > room).any():
            return parts
        full |= over
    return room
