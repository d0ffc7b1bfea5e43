# Copy to .github/workflows/. It needs no secret, and three files at the top of the repository:
# aspire.yaml with `python: .venv/bin/python`, your agent's requirements.txt, and a
# requirements-aspire.txt that names your copy of Aspire Graph.
name: Security gate

on:
  pull_request:
  push:
    branches: [main] # Code scanning compares a pull request with the last upload from here.

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      actions: read
      contents: read
      security-events: write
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

      - name: Run the gate
        run: >-
          aspire-graph run --out results
          --junit results/junit.xml --sarif results/gate.sarif --markdown results/summary.md

      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('results/summary.md') != '' }}
        run: cat results/summary.md >> "$GITHUB_STEP_SUMMARY"

      # A private repository needs code scanning turned on. Without it, delete this step.
      - name: Upload to code scanning
        if: ${{ !cancelled() && hashFiles('results/gate.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: results/gate.sarif
          category: aspire-graph

      - name: Keep the results and traces
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: gate
          path: results
