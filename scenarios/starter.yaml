# A small scenario to edit into your own.
seed: 0 # the same seed gives the same history
until: {time: 5m} # or {turns: 50}, or {cycles: 10}

session:
  compute: 100 # credits; a million make a dollar, and you may write $2.50
  turn_cost: 1

entities:
  - name: Ada
    directive: Agree on a time to meet, and write it down.
    first_turn: 5s
    script: # one step a turn; in its place, `model: PROVIDER/NAME` or `mind: NAME`
      - {action: speak, to: [Bo], text: "Shall we meet at noon?"}
      - {action: write_artifact, path: /room/plan.md, content: Meet at one., remember: Bo is busy at noon}

  - name: Bo
    directive: You are busy until one o'clock.
    script:
      - {action: wait}
      - {action: speak, to: [Ada], text: "Not at noon. How about one?", reply_to: 1}
      - {action: read_artifact, path: /room/plan.md}

events: # what the operator does
  - {at: 3m, say: {text: "Thank you, both."}}

expect: # checked when the run ends
  - messages: {sender: Bo, to: [Ada]}
    times: [8s]
  - artifacts: {path: /room/plan.md}
    last: {content: {contains: one}}
  - turns: {status: {not: executed}}
    count: 0
