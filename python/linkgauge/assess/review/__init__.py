"""Clerical review."""
