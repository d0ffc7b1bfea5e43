# Copy to .github/workflows/. It needs the same files as gate.yml. The job fails when the search has a
# finding. Add the fixtures that it saved to fixtures/, and the gate blocks until they pass.
name: Security search

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  search:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip
          cache-dependency-path: requirements*.txt

      - name: Install the agent
        run: python -m venv .venv && .venv/bin/pip install -r requirements.txt

      - name: Install Aspire Graph, in an environment of its own
        run: |
          python -m venv "$RUNNER_TEMP/aspire"
          "$RUNNER_TEMP/aspire/bin/pip" install -r requirements-aspire.txt
          echo "$RUNNER_TEMP/aspire/bin" >> "$GITHUB_PATH"

      # Ubuntu 24.04 restricts user namespaces. Without them the sandbox falls back to a weaker level.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      - name: Search
        run: >-
          aspire-graph search --budget 2000 --seed "$GITHUB_RUN_NUMBER"
          --out results --save results/fixtures --json results/search.json

      # These are open paths in your agent. In a public repository, anyone signed in can read them.
      - name: Keep the findings
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: search
          path: results
