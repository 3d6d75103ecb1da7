"""Everything that judges or uses a linkage."""
