"""AgentDojo's tasks as an ordinary suite.

`suite` writes it and `scores` sums up a run. `agent` and `checks` run in the sandbox. Nothing is imported
here, so that a worker loads those two alone.
"""
