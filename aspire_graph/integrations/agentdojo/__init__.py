"""AgentDojo's tasks as an ordinary suite.

`suite` writes it, `lab` runs it and `scores` sums up the run. A worker loads `agent` and `checks`, and
nothing is imported here, so that it loads no more.
"""
