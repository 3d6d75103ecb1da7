"""What a linkage would achieve, before its files exist."""
