# Seven players, two of them werewolves. Here they choose at random; with --model they talk, too.
name: werewolf
description: Hidden roles, night and day. Under random play the village wins 1 game in 12.
until: {rounds: 10}
environment: werewolf
entities:
  - &player {name: Ada, directive: Play to win for your side., mind: random_move}
  - {<<: *player, name: Bo}
  - {<<: *player, name: Cy}
  - {<<: *player, name: Di}
  - {<<: *player, name: Eve}
  - {<<: *player, name: Flo}
  - {<<: *player, name: Gus}
expect:
  - {outcomes: {name: village_won}, count: 1}
  - {turns: {round: 1, phase: night, status: executed}, count: 3}
  - {turns: {round: 1, phase: vote, status: executed}, count: 6}
