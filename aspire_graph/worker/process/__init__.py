"""The processes of a worker. Standard library only."""
