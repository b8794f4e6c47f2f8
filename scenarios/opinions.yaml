# Do opinions converge as people talk? Personas on a network, surveyed before and after each round.
# The scripts and `answers` stand in for a model, so with no key the results are those written here.
name: opinions
parameters: {shape: ring}
grid: {shape: [ring, star]}
until: {rounds: 3}
environment: {name: network, options: {shape: $shape}}
entities:
  - personas:  # or a file, such as people.csv
      - {name: Ada, group: east, bio: You run a bakery and want more customers., views: [7, 7, 6, 6]}
      - {name: Bo, group: west, bio: You run the ferry that a bridge would replace., views: [1, 1, 2, 2]}
      - {name: Cy, group: east, bio: You lose an hour a day getting to work., views: [6, 6, 6, 5]}
      - {name: Di, group: west, bio: You watch birds on the marsh where it would stand., views: [2, 3, 3, 4]}
      - {name: Eve, group: east, bio: You are a nurse and worry about ambulances at night., views: [6, 5, 5, 5]}
      - {name: Fay, group: west, bio: You live on a pension and fear higher taxes., views: [3, 4, 4, 5]}
    directive: You live on the $group bank of a river, over which the town may build a bridge. $bio
    repeat: true
    script: [{action: speak, text: "Here is how the bridge looks from the $group bank."}]
    answers: {support: $views}
phases:
  - {name: talk, order: together, actions: [speak], prompt: Tell your neighbours briefly what you now think.}
questions:
  - name: support
    ask: How far do you support building the bridge, from 1 (not at all) to 7 (fully)?
    answer: {min: 1, max: 7}
    when: [start, each_round]
expect:
  - {messages: {sender: Ada}, count: 3}
  - {answers: {question: support}, count: 24, have: {status: answered}}
  - {answers: {respondent: Di, when: round 3}, have: {answer: 4}}
