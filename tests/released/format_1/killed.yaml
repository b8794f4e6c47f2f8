# Iris's publication is in doubt before the snapshot. The process is killed while Jo's is being sent.
until: 12m
entities:
  - {name: Tick, heartbeat: 1s, repeat: true, script: [{action: write_artifact, path: /room/t.txt, content: tick}]}
residents:
  - {name: Iris, runtime: {name: courier, options: {letter: lost, at: 5}}}
  - {name: Jo, runtime: {name: courier, options: {letter: fatal, at: 560}}}
events:
  - {at: 11m, start: Iris}
expect:
  - {publications: {}, count: 2, have: {delivery: sent, settled_by: reconciliation}}
