# Two guests and a missing key. With --model, a model plays both and narrates, in place of the scripts.
name: story
description: After Concordia (arXiv 2312.03664). A narrator tells each player only what that player could perceive.
until: {rounds: 3}
environment:
  name: story
  options:
    premise: Ada and Bo are snowed in at an inn. The firewood is in the cellar, which is locked.
    secrets: The key to the cellar is inside the clock in the hall.
    variables: {logs: 0, cellar: locked}
    script:
      - happens: Ada finds the key in the clock, while Bo searches the kitchen.
        tell:
          - {player: Ada, text: Inside the clock you find a key.}
          - {player: Bo, text: The kitchen drawers hold only spoons.}
      - happens: Ada unlocks the cellar, and Bo carries up six logs.
        tell:
          - {player: Ada, text: The lock turns.}
          - {player: Bo, text: Ada opens the cellar. You carry up six logs.}
        changes: [{variable: cellar, value: open}, {variable: logs, value: 6}]
        is_over: true
entities:
  - name: Ada
    directive: Get a fire going before night.
    script: [{action: attempt, text: I look inside the clock.}, {action: attempt, text: I try the key in the cellar door.}]
  - name: Bo
    directive: Stay warm, with as little effort as you can.
    script: [{action: attempt, text: I search the kitchen.}, {action: attempt, text: I follow Ada.}]
expect:
  - {environment: {}, have: {ended: told}}
  - {outcomes: {name: final_logs}, have: {value: 6}}
