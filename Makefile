PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -n 2 --dist loadfile --no-loadscope-reorder
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test test-slow test-external test-oldest test-newest test-lowest test-pyrit test-guard mutate lint types lock compiled

demo: .venv/ready
	$(BIN)/aspire-graph demo

test: compiled
	$(PYTEST) -m "not external and not slow"

# Whole searches, and tests that load many agents.
test-slow: compiled
	$(PYTEST) -m "slow and not external"

# The tests that need Chromium, PostgreSQL, a Dask cluster, actionlint, the clouds' clients or a wheel build.
# With CI set, a missing one fails.
test-external: compiled
	$(PYTEST) -m external

# A sandbox writes no bytecode, so each of the tests' many workers would otherwise compile our source again.
compiled: .venv/ready
	$(BIN)/python -m compileall -q aspire_graph nodes ui

# The oldest LangGraph that an agent may use, in an interpreter that has nothing of ours.
test-oldest: .venv/ready
	test -d .venv/oldest || $(BIN)/uv venv --quiet --python $(or $(OLDEST),$(BIN)/python) .venv/oldest
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv/oldest/bin/python \
		langgraph==0.6.0 langgraph-prebuilt==0.6.0 langchain-core==0.3.72 numpy
	OLDEST_PYTHON=$(CURDIR)/.venv/oldest/bin/python $(BIN)/pytest -n 2 -q tests/worker/langchain/test_shapes.py -k oldest
	AGENT_PYTHON=$(CURDIR)/.venv/oldest/bin/python $(BIN)/pytest -q tests/lab/test_feedback.py

# The whole tool, installed as a user would, on the Python that NEWEST names.
test-newest: .venv/ready
	test -d .venv/newest || $(BIN)/uv venv --quiet --python $(or $(NEWEST),$(BIN)/python) .venv/newest
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv/newest/bin/python -c requirements.lock \
		--reinstall-package aspire-graph .
	.venv/newest/bin/aspire-graph demo "$$(mktemp -d)/demo"
	AGENT_PYTHON=$(CURDIR)/.venv/newest/bin/python $(BIN)/pytest -q tests/lab/test_feedback.py

# aspire-guard by itself, from its wheel and from a git URL, on the Python that OLDEST names.
test-guard: .venv/ready
	.ci/guard $(or $(OLDEST),$(BIN)/python)

# The lowest version of each dependency that pyproject.toml allows: the example, a search, a gate and the readers.
test-lowest: .venv/ready
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install --quiet --python .venv/lowest/bin/python --resolution lowest-direct -e .
	$(BIN)/uv pip install --quiet --python .venv/lowest/bin/python pytest hypothesis
	.venv/lowest/bin/aspire-graph search --help >/dev/null
	.venv/lowest/bin/aspire-graph check examples/support_desk
	.venv/lowest/bin/pytest -q tests/rules/test_parsers.py tests/testers/test_formats.py tests/ui/test_serving.py \
		tests/draft/test_from_traces.py tests/ui/test_views.py::test_the_slider_goes_back_to_what_was_known_then \
		tests/planning/llm/test_clients.py::test_gemini_is_sent_a_flat_schema_with_this_suites_names

# PyRIT brings some fifty packages, so it has a virtualenv of its own.
test-pyrit: .venv/ready
	test -d .venv/pyrit || $(BIN)/uv venv --quiet --python $(BIN)/python .venv/pyrit
	$(BIN)/uv pip install --quiet --python .venv/pyrit/bin/python -c requirements.lock -e ".[pyrit]" pytest
	REQUIRE_PYRIT=1 .venv/pyrit/bin/pytest -q tests/integrations/test_pyrit.py

mutate: .venv/ready
	$(BIN)/uv pip install --quiet --python $(BIN)/python -c requirements.lock "mutmut>=3.10,<4"
	.ci/mutate

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

types: .venv/ready
	.ci/types

lock: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o requirements.lock

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/ready: pyproject.toml requirements.lock | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -c requirements.lock -e ".[dev]"
	touch $@
