"""Check that a search can run, make its folder, and open its lab and planner."""

from pathlib import Path

from aspire_graph.errors import UsageError
from aspire_graph.lab import Caps, Lab
from aspire_graph.lab.folder import new_run_id
from aspire_graph.lab.lab import Listener, require_repeatable
from aspire_graph.nodes.context import Context
from aspire_graph.planning.planner import Planner
from aspire_graph.search.folder import SETTINGS, write
from aspire_graph.search.storage import without_password
from aspire_graph.state import Settings
from aspire_graph.suite import Suite, SuiteError, load_suite

_NEEDED = {"rules": "Add what must never happen", "workflows": "Add a job that the agent does"}


def check_searchable(suite: Suite, settings: Settings) -> None:
    if settings.langsmith:
        from aspire_graph.search.langsmith.client import require_key

        require_key()
    require_repeatable(settings.model, settings.repeats)
    for key, cure in _NEEDED.items():
        if not getattr(suite, key):
            problem = f"the search has no {key} to work with. {cure} under `{key}`."
            raise SuiteError(f"{suite.place(key)}: {problem}")


def create_search(settings: Settings, out: Path, planner: Planner | None) -> Path:
    """Check the suite and the settings, and store the settings in a new folder."""
    suite = load_suite(settings.suite)
    check_searchable(suite, settings)
    if settings.planner and planner is None:
        from aspire_graph.planning.llm import check_model

        check_model(settings.planner)
    if settings.save and settings.save.exists() and not settings.save.is_dir():
        raise UsageError(f"{settings.save}: is a file. Give --save a folder.")
    paths = {"suite": suite.path, "save": settings.save, "memory": settings.memory}
    absolute = {key: path and path.absolute() for key, path in paths.items()}
    database = settings.database and without_password(settings.database)
    folder = out.absolute() / "runs" / f"search-{new_run_id(time_zone=None)}"
    write(folder / SETTINGS, settings.model_copy(update={**absolute, "database": database}))
    return folder


def open_context(
    folder: Path,
    suite: Suite,
    settings: Settings,
    *,
    jobs: int = 2,
    planner: Planner | None = None,
    listener: Listener | None = None,
) -> Context:
    """The caller closes its lab, which refuses to open if the agent or the suite has changed."""
    lab = Lab(
        suite,
        out=folder.parent.parent,
        run_id=folder.name,
        model=settings.model,
        jobs=jobs,
        budget=settings.budget,
        repeats=settings.repeats,
        caps=Caps(settings.max_calls, settings.max_tokens, settings.per_minute),
        scheduler=settings.scheduler,
        coverage=True,
        listener=listener,
    )
    if planner is None and settings.planner:
        from aspire_graph.planning.llm import ModelPlanner

        planner = ModelPlanner(settings.planner, lab)
    return Context(lab, settings, planner or Planner())
