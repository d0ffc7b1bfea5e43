"""The nodes of the search loop, one to a file."""
