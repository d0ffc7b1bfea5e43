"""The agents that ship with the package."""
