"""What a try showed that no earlier one did, and the pool of sequences that are kept for it."""
