"""Runs inside the agent's interpreter, on the standard library and the agent's own LangChain alone."""
