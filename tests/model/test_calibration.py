"""A quick slice of benches/calibration.py."""

import calibration


def test_the_intervals_hold_in_every_situation():
    settings = calibration.design()
    small = [n for n, setting in enumerate(settings) if setting.overlap and setting.size <= 2_000]
    assert {settings[n].situation for n in small} == {*calibration.FACTORS["situation"]}
    rows = [calibration.run(n, seed=0) for n in small]
    held = [row[f"{name}_held"] for row in rows for name in calibration.MEASURES]
    assert held.count(False) <= 0.07 * len(held)
    # Intervals from 0 to 1 would hold too.
    widths = sorted(row["precision_high"] - row["precision_low"] for row in rows)
    assert widths[len(widths) // 2] < 0.2
