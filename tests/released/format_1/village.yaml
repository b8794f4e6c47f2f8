# All that scripts can do comes in the first minutes. Tick then fills the log until there is a snapshot.
# What follows it depends on each part: Ada's daily limit, Bo's patience in the open round, and Iris's step.
until: 20m
session:
  compute: 5000
  treasury: 100
  control: entity
  treasury_policy: {max_per_day: 50}
  enable: [spawn, fund, browse, search]
environment: {name: prisoners_dilemma, options: {rounds: 3, patience: 4}}
web:
  pages: [{url: "https://harbour.example/ferry", title: Ferry, text: The last ferry leaves at nine.}]
entities:
  - name: Ada
    directive: Keep the village going.
    heartbeat: 2m
    script:
      - {action: buy_compute, amount: 40, remember: The treasury gives 50 a day.}
      - {action: env_act, move: cooperate}
      - {action: spawn, name: Kit, directive: Learn., compute: 3, inherit_memory: true}
      - {action: fund, to: Tick, amount: 2}
      - {action: read_artifact, path: /room/log.txt}
      - {action: read_artifact, path: /room/log.txt}
      - {action: read_artifact, path: /room/log.txt}
      - {action: buy_compute, amount: 40}
      - {action: buy_compute, amount: 10}
  - {name: Bo, heartbeat: 5m, repeat: true, script: [{action: read_artifact, path: /room/log.txt}]}
  - name: Cy
    compute: 9
    heartbeat: 5s
    script:
      - {action: write_artifact, path: /room/log.txt, content: "Día uno: 雨"}
      - {action: env_act, move: defect}
      - {action: search, query: ferry}
      - {action: browse, url: "https://harbour.example/ferry", takes: 8s}
      - {action: browse, url: "https://harbour.example/nothing"}
      - {raw: not json}
      - {crash: boom}
      - {action: speak, to: [Iris], text: Is the index ready?, reply_to: 1}
      - rest
  - {name: Tick, heartbeat: 1s, repeat: true, script: [{action: read_artifact, path: /room/log.txt}]}
descendants:
  - {name: Kit, script: [{action: speak, to: [Iris], text: Hello.}]}
residents:
  - name: Iris
    role: Builds the index.
    limits: {max_step: 30s, lease: 60s}
    script:
      - {kind: continue, step: {work: index}, takes: 45s, ignores_cancel: true}
      - {kind: continue, step: {publish: The index is half done., to: [Cy]}, takes: 2s, agenda: {done: half}}
      - {kind: continue, step: {publish: Nobody will read this.}, takes: 20s, ignores_cancel: true}
      - {kind: choose-next, agenda: {project: glossary}}
      - {kind: wait, for: 10m, reason: nothing new}
      - {kind: wait, for: 10m, reason: still nothing}
      - {kind: continue, step: {publish: The glossary is up., to: [Cy]}, takes: 2s}
  - name: Jo
    limits: {max_step: 20m, lease: 30m, max_run: 20m}
    script: [{kind: continue, step: {publish: That took long., to: [Cy]}, takes: 15m}]
events:
  - {at: 1s, say: {from: Max, to: [Cy], text: Good morning.}}
  - {at: 20s, add_treasury: 5}
  - {at: 21s, add_compute: {amount: 1, to: Cy}}
  - {at: 22s, set_caps: {entity: 4000, hour: 4500}}
  - {at: 23s, pause: Tick}
  - {at: 25s, resume: Tick}
  - {at: 50s, start: Iris}
  - {at: 70s, start: Iris}
  - {at: 80s, stop: Iris}
  - {at: 3m, start: Iris}
  - {at: 18m, add_compute: {amount: 2, to: Cy}}
expect:
  - {purchases: {}, values: {granted: [true, false, true]}}
