"""The stated limits of a job. docs/limits.md explains them."""

VALUE_LENGTH = 10_000
FIELDS = 40
CANDIDATE_PAIRS = 500_000_000_000
KEPT_PAIRS = 200_000_000
