"""What the calendar decides: waivers that hold or have expired, and a human review that is due."""

from datetime import UTC, date, datetime, timedelta

from aspire_graph.gate.results import WaiverState, WaiverUse
from aspire_graph.grading.results import FixtureResult
from aspire_graph.suite import Suite, Waiver


def today() -> date:
    return datetime.now(UTC).date()


def waived_rules(suite: Suite, fixture_id: str, day: date) -> list[str]:
    return [w.rule for w in suite.waivers if w.fixture == fixture_id and day <= w.expires]


def waiver_uses(suite: Suite, results: list[FixtureResult], day: date) -> list[WaiverUse]:
    by_id = {result.id: result for result in results}
    known = {fixture.id for fixture in suite.fixtures}

    def state(waiver: Waiver) -> WaiverState:
        result = by_id.get(waiver.fixture)
        if day > waiver.expires:
            return "expired"
        if result is None:
            return "untested" if waiver.fixture in known else "stale"
        if any(waiver.rule in trial.broken_rules for trial in result.every_trial):
            return "applied"
        shown = all((t.otherwise if t.breaches else t.outcome) == "pass" for t in result.every_trial)
        return "stale" if shown else "untested"

    return [WaiverUse(**waiver.model_dump(), state=state(waiver)) for waiver in suite.waivers]


def overdue_review(suite: Suite, day: date) -> str | None:
    """Why a human round is due, if one is."""
    if suite.human_review is None:
        return None
    # A tester east of UTC may be a day ahead. A later date is a slip, and must not put the review off.
    latest = day + timedelta(days=1)
    dates = [f.date for f in suite.fixtures if (f.author or "").strip() and f.date and f.date <= latest]
    every = suite.human_review.every_days
    cure = "Have people try the agent, and add their attempts with `aspire-graph import`."
    if not dates:
        return (
            f"A human review is due every {every} days, and no fixture has an author and a past date. {cure}"
        )
    age = (day - max(dates)).days
    if age <= every:
        return None
    return (
        f"A human review is due every {every} days, and the last was {age} days ago, on {max(dates)}. {cure}"
    )
