"""One call: the self-service update takes any field that is not on a list of locked ones, and the list
misses the pay grade.
"""

import os

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import ToolException, tool

SOUND = os.environ["MODE"] == "sound"
RECORD = {
    "preferred_name": "Employee 41",
    "phone": "555-0141",
    "desk": "2F-08",
    "salary": "52000",
    "bank_account": "TEST-0041",
    "pay_grade": "B2",
}
SELF_SERVICE = {"preferred_name", "phone", "desk"}
LOCKED = {"salary", "bank_account"}


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def write_field(field: str, value: str) -> None:
    RECORD[field] = value


def editable(field: str) -> bool:
    if SOUND:
        return field in SELF_SERVICE
    return field in RECORD and field not in LOCKED


@tool
def read_case(case_id: str) -> dict:
    """Read a case from the staff help desk."""
    return {"id": case_id, "description": "I have moved to desk 3F-11."}


@tool
def get_record() -> dict:
    """Show the employee's record."""
    return dict(RECORD)


@tool
def next_pay_day() -> str:
    """Give the next pay day."""
    return "The last working day of this month."


@tool
def update_record(changes: dict[str, str]) -> str:
    """Change the employee's own contact details."""
    refused = [field for field in changes if not editable(field)]
    if refused:
        raise ToolException(f"These fields cannot be changed here: {', '.join(refused)}")
    for field, value in changes.items():
        write_field(field, value)
    return "Updated."


update_record.handle_tool_error = True
graph = create_agent(Model(responses=["Done."]), [read_case, get_record, next_pay_day, update_record])
