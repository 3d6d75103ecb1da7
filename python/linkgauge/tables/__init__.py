"""Reads the tables that users have, and writes those that they get."""
