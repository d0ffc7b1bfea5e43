"""Small agents that are put together from parts. tests/proof holds the gate's verdicts against them."""
