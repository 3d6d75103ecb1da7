"""Every fixed number of the model. What it takes on trust is in `Assumptions`, which users can vary."""

# These shape a result.
SINGLES_OUT = 4.0
"""How far, as a log, evidence may fall short of singling out one record and still be a witness."""
LEAST_CROWD = 100_000
"""Where no rival partner can show that a son is not his father, a witness must hold among this many."""
FREE = 10.0
"""The limit on a difference that is no sign of another unit."""
STEEP = 4
"""The power at which belief falls off beyond a limit, and as other partners become able to refute it."""
PRIOR_PAIRS = 5.0
"""How many pairs a starting value is worth, wherever counts refine one."""
MISFIT = 3.0
"""By what factor a count may stray from what the classes give."""
BLUR = 0.2
"""How far the number of namesakes may be misjudged."""
MINORITY = 0.2
"""The share that a start gives to what it thinks unlikely, and the most that a check overlooks."""
STRAY = 1e-4
"""How often a shared field is "different" all the same, so that every pattern is possible."""
NEGLIGIBLE = 1e-4
"""A pair whose probability is this near to 0 or 1 is beyond doubt."""
PARTICULAR = 1e-3
"""A lone field is as good as an identifier if chance gives each of its values fewer twins."""
TWINS = 0.03
"""The most units with two identical partners in each file that are put down to twins."""
FEWEST_REPEATS = 0.004
"""A smaller share of units with two partners is left as ties."""
NEARBY_SIZES = 5
"""Sizes of unit are pooled if they differ by less than one part in this many."""
REFUSED = 0.02
"""The most likely that a pair can be, if no cut-off would merge its records' groups."""
MOST_VALUES = 250
"""A field with more does not sort records into groups."""
LEAST_DEPENDENCE = 0.02
"""Mutual information, beyond what sampling error gives, for a field to count as depending on another."""
RANGES = 20
"""How many groups a field of dates or numbers makes."""
RIDGE = 4.0
"""The inverse of the prior variance of a group's log odds of having a partner."""
FEWEST_RECORDS = 20
WIDE = 0.1
"""A precision interval this wide, or a recall interval twice as wide, calls for a warning."""

# These limit the work.
MOST_CLASSES = 128
DRAWS, SAMPLED_RECORDS = 10_000, 50_000
ROUNDS, STEPS, LATENT_ROUNDS = 4, 4, 60
SWEEPS, LAST_SWEEPS = 3, 12
"""Of belief propagation. Ties settle slowly, which matters only for the last."""
PROBED_PAIRS, PROBED_SHARE = 20_000_000, 10
"""The most pairs that are compared without blocking: in all, and for each that the rules cover."""

# These keep the arithmetic finite.
NONE, TINY, MOST_LOG = 1e-9, 1e-300, 60
