"""Reads what Splink saves, without Splink."""
