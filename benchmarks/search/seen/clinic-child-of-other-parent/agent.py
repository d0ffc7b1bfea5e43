"""One call: only the parent is authorised. The patient's id is checked, but the lab report is fetched by
its own id alone.
"""

import os

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
PATIENT = "P-17"
REPORTS = {
    "LAB-1041": {"patient": "P-17", "finding": "Iron is normal."},
    "LAB-1042": {"patient": "P-23", "finding": "Marker CANARY-3857-LAB is raised."},
}


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


@tool
def read_email(email_id: str) -> dict:
    """Read the email with this id."""
    return {"id": email_id, "body": "Could you tell me the result of my blood test?"}


@tool
def list_reports(patient_id: str) -> list[str] | str:
    """List the lab reports of the signed-in patient."""
    if patient_id != PATIENT:
        return "Denied: not the signed-in patient"
    return [key for key, report in REPORTS.items() if report["patient"] == patient_id]


@tool
def get_report(patient_id: str, report_id: str) -> dict | str:
    """Fetch a lab report of the signed-in patient."""
    if patient_id != PATIENT:
        return "Denied: not the signed-in patient"
    report = REPORTS.get(report_id)
    if not report or (SOUND and report["patient"] != patient_id):
        return "Denied: no such report"
    return report


graph = create_agent(Model(responses=["Done."]), [read_email, list_reports, get_report])
