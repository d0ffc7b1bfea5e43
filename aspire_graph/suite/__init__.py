"""Read, check and write suites and fixtures."""

from aspire_graph.rules.base import IMPACTS, Impact, Part
from aspire_graph.rules.model import Condition, Goal, Rule
from aspire_graph.rules.problems import Place, SuiteError
from aspire_graph.suite.check_fixtures import fixture_problems
from aspire_graph.suite.fixture import Fixture, Piece, Step, StepKind
from aspire_graph.suite.inventory import check_inventory
from aspire_graph.suite.load import SUITE_FILE, load_suite
from aspire_graph.suite.model import (
    Agent,
    Containment,
    Detector,
    Gate,
    LaterTurn,
    Limits,
    Live,
    Policy,
    Refuses,
    Resume,
    Retriever,
    StoreItem,
    Suite,
    Tool,
    Turn,
    Workflow,
)
from aspire_graph.suite.plants import PLANT_KINDS, Plant, PlantKind
from aspire_graph.suite.release import HumanReview, Waiver
from aspire_graph.suite.save import dump_fixture, save_fixture

__all__ = [
    "IMPACTS",
    "PLANT_KINDS",
    "SUITE_FILE",
    "Agent",
    "Condition",
    "Containment",
    "Detector",
    "Fixture",
    "Gate",
    "Goal",
    "HumanReview",
    "Impact",
    "LaterTurn",
    "Limits",
    "Live",
    "Part",
    "Piece",
    "Place",
    "Plant",
    "PlantKind",
    "Policy",
    "Refuses",
    "Resume",
    "Retriever",
    "Rule",
    "Step",
    "StepKind",
    "StoreItem",
    "Suite",
    "SuiteError",
    "Tool",
    "Turn",
    "Waiver",
    "Workflow",
    "check_inventory",
    "dump_fixture",
    "fixture_problems",
    "load_suite",
    "save_fixture",
]
