"""Distances between numbers and between places."""

from typing import Any

import numpy as np

EARTH_RADIUS_KM = 6371


def _1d_distance(s1: Any, s2: Any) -> Any:
    return s2 - s1


def _haversine_distance(lat1: Any, lng1: Any, lat2: Any, lng2: Any) -> Any:
    """Kilometres along a great circle, from degrees."""
    north1, north2 = np.deg2rad(lat1), np.deg2rad(lat2)
    across = np.cos(north1) * np.cos(north2) * np.sin((np.deg2rad(lng2) - np.deg2rad(lng1)) / 2) ** 2
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.sin((north2 - north1) / 2) ** 2 + across))
