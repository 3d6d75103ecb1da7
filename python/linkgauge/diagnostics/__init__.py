"""Who is missed and why, and what a clerical review says of the links."""
