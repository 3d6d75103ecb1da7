"""Who is missed, and weights that make up for it."""
