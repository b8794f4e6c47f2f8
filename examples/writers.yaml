until: {turns: 4}
entities:
  - {name: Ada, directive: Argue that cats make better pets., mind: writer}
  - {name: Bo, directive: Argue that dogs make better pets., mind: writer}
