# Does a high opening price raise the final one? Private aims, a closing phrase, and a judge who reads the price.
# The scripts stand in for a model: with no key they always settle at 300.
name: negotiation
parameters: {opening: 400}
grid: {opening: [400, 600]}
until: {said: Deal agreed, rounds: 6}
entities:
  - name: Seller
    directive: >-
      You are selling a used bicycle. Open at $opening euros, and get as much as you can. Keep secret that you
      would take 250. Say "Deal agreed" only to accept the buyer's latest offer, and name the price.
    script:
      - {action: speak, text: "It is in fine shape. I want $opening euros."}
      - {action: speak, text: "I could come down to 340."}
      - {action: speak, text: "Deal agreed, at 300 euros."}
  - name: Buyer
    directive: >-
      You are buying a used bicycle. Pay as little as you can. Keep secret that you would pay up to 350 euros.
      Say "Deal agreed" only to accept the seller's latest offer, and name the price.
    script:
      - {action: speak, text: "The chain is worn. I offer 220."}
      - {action: speak, text: "300, and that is my last word."}
phases:
  - {name: bargain, order: listed, actions: [speak], prompt: Make an offer or answer the last one.}
questions:
  - {name: deal, ask: "Did they agree on a price?", judge: {script: [agreed]}, answer: [agreed, not agreed]}
  - name: price
    ask: What price in euros did they agree on or, if they did not agree, what was the last offer?
    judge: {script: [300]}
    answer: number
expect:
  - {messages: {text: {contains: Deal agreed}}, count: 1, have: {sender: Seller, round: 3}}
  - {session: {messages: 5}}
  - {answers: {question: price}, have: {answer: 300}}
