"""`Records`: any number of files, cleaned and encoded."""
