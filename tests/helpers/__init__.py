"""What several test files share. The agents that they run are in tests/agents."""
