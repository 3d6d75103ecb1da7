"""`Model`, and fitting it to pairs."""
