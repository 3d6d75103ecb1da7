"""A package of one module, so that its import path is the one in recordlinkage."""
