"""What each blocking rule costs and finds."""

import numpy as np
import polars as pl

from linkgauge.model.fit import Fit
from linkgauge.spec.passes import rule_name


def blocking_table(fit: Fit) -> pl.DataFrame:
    """A row per rule, then one for the matches that are not among the candidates."""
    kept, pairs = fit.candidates, np.array(fit.pairs.rule_pairs)
    seen = np.bincount(kept.pattern, fit.probability, len(kept.patterns))
    covered = fit.pairs.covered(kept.patterns) > 0.5
    matches = max(fit.gauge.matches.estimate or 0, seen.sum()) or np.nan
    unseen = matches - seen.sum()
    columns = {
        "rule": [*map(rule_name, fit.pairs.rules), "never seen"],
        "pairs": np.append(pairs, 0).astype(np.int64),
        "pair_share": np.append(pairs, 0) / (pairs.sum() or np.nan),
        "match_share": np.append(covered @ seen, unseen) / matches,
        "sole_match_share": np.append((covered & (covered.sum(axis=0) == 1)) @ seen, np.nan) / matches,
    }
    return pl.DataFrame(columns, nan_to_null=True)
