# Copy to .github/workflows/. It expects aspire.yaml at the top of the repository, and a
# requirements-dev.txt that installs your agent and Aspire Graph. It needs no secret.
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
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
          cache: pip
          cache-dependency-path: requirements-dev.txt
      - run: pip install -r requirements-dev.txt

      # Ubuntu 24.04 restricts user namespaces. Without them the sandbox falls back to audit hooks.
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
        uses: actions/upload-artifact@v4
        with:
          name: gate
          path: results
