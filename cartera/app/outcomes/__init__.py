"""What became of the loans."""
