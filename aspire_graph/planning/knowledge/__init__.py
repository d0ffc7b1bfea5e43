"""What the trials so far have revealed about the agent."""
