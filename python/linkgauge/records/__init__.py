"""`Records`: any number of files, cleaned and records."""
