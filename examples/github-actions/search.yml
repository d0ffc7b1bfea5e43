# Copy to .github/workflows/. The job fails when the search has a finding. Add the fixtures that it
# saved to fixtures/, and the gate blocks until they pass.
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

      - name: Search
        run: >-
          aspire-graph search --budget 2000 --seed "$GITHUB_RUN_NUMBER"
          --out results --save results/fixtures --json results/search.json

      # These are open paths in your agent. In a public repository, anyone signed in can read them.
      - name: Keep the findings
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: search
          path: results
