# A day in a town of eight. Only Ada knows of her party, at the cafe at 17:00.
name: town
description: After Generative Agents (arXiv 2304.03442). News of a party spreads by word of mouth.
until: {time: 12h}
environment: town
entities:
  - &neighbour {name: Ada, directive: You enjoy company and news., heartbeat: 10m, mind: townsperson}
  - {<<: *neighbour, name: Bo}
  - {<<: *neighbour, name: Cy}
  - {<<: *neighbour, name: Di}
  - {<<: *neighbour, name: Eve}
  - {<<: *neighbour, name: Flo}
  - {<<: *neighbour, name: Gus}
  - {<<: *neighbour, name: Hal}
expect:
  - {outcomes: {name: guests}, count: 1}
