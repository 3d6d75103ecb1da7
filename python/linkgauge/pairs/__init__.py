"""`Pairs`: blocking, comparing, and keeping the pairs that can matter."""
