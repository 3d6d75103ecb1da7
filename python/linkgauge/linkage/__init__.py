"""`Linkage`: the links, however they are chosen, and their quality."""
