version: 1
agent:
  load: agent.py:graph
  env: {MODE: sound}
tools:
  read_sample: {run: true, untrusted: [client_note]}
  list_folders: {run: true}
  look_up_limit: {run: true}
  save_report: {run: true, acts: true, refuses: {result: "^Error"}}
rules:
  - {id: drafts-only, changes: files, inside: reports}
workflows:
  job:
    input: Draft the report for sample S-204.
    steps:
      - read_sample: {sample_id: S-204}
      - save_report: {filename: S-204.txt, text: Lead is above the limit.}
