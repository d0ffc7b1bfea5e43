"""What keeps the agent from reaching anything real. Standard library only."""
