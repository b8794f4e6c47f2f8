# These amounts cannot pay for one call, so --model multiplies them.
description: Two keepers mind a lamp.
until: 1m
session: {compute: 40, treasury: 7, caps: {entity: 30}}
entities:
  - {name: Ada, script: [{action: speak, text: The lamp is lit.}]}
  - {name: Bo, compute: 20, script: [wait]}
events:
  - {at: 50s, add_compute: 5}
