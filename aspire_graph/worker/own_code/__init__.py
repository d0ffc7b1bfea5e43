"""The agent's own source code: which functions it has, and which of their lines a trial reaches."""
