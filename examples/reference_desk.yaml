until: {time: 1m}
entities:
  - {name: Reader, script: [{action: speak, text: "Where is Flatland?", to: [Desk]}]}
residents:
  - {name: Desk, runtime: reference_desk}
