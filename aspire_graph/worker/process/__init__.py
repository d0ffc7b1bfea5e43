"""The processes of a worker, and what contains them. Standard library only."""
