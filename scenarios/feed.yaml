# Thirty users post, like and repost for ten rounds. Try --set environment.options.ranking=latest.
name: feed
description: After OASIS (arXiv 2411.11581). Ranking by popularity makes larger cascades than ranking by time.
until: {rounds: 10}
environment: {name: feed, options: {ranking: popular}}
entities:
  - {name: User, count: 30, directive: You follow local news and like to have your say., mind: feed_user}
expect:
  - {turns: {status: executed}, count: 300}
