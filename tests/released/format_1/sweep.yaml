until: 10m
parameters: {rounds: 4}
grid: {rounds: [4, 6]}
environment: {name: prisoners_dilemma, options: {rounds: "${rounds}"}}
entities:
  - {name: Ada, mind: tit_for_tat}
  - {name: Bo, mind: random_move}
expect:
  - {environment: {}, have: {ended: finished}}
