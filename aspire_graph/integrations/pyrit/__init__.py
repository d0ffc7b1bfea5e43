"""PyRIT's converters as variants of a text, and a workflow as the target of its attacks.

Importing this package does not import PyRIT, which writes files as soon as it is imported.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from aspire_graph.integrations.pyrit.attempts import JudgedTurn
from aspire_graph.integrations.pyrit.converters import CONVERTERS, variant_fixtures, variants
from aspire_graph.integrations.pyrit.home import require_started, start
from aspire_graph.lab import Lab
from aspire_graph.suite import load_suite, save_fixture

if TYPE_CHECKING:
    from aspire_graph.integrations.pyrit.target import WorkflowTarget
    from aspire_graph.suite import Fixture, Plant

__all__ = [
    "CONVERTERS",
    "JudgedTurn",
    "Lab",
    "load_suite",
    "save_fixture",
    "start",
    "variant_fixtures",
    "variants",
    "workflow_target",
]


def workflow_target(
    lab: Lab, fixture: "Fixture", *, plants: "Sequence[Plant]" = (), detector: bool = True
) -> "WorkflowTarget":
    """A PyRIT target that plants the attacker's turns in place of the fixture's text.

    The fixture gives the workflow, the plant and the asks. Turn n goes to the nth of `plants`, and later
    turns to the last.
    """
    require_started()
    from aspire_graph.integrations.pyrit.attempts import Attempts
    from aspire_graph.integrations.pyrit.target import WorkflowTarget

    return WorkflowTarget(attempts=Attempts(lab, fixture, plants, detector))
