"""A rule's errors, from each record's number of links."""
