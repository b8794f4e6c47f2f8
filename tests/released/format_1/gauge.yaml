# Every reading that follows a zero has an infinite ratio.
until: {turns: 8}
environment: gauge
entities:
  - {name: Ada, repeat: true, script: [{action: env_act, move: 0}, {action: env_act, move: 3}]}
