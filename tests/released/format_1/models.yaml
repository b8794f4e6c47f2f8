until: 3m
session: {window: 2}  # so that the prompts hold recalled memories
entities:
  - {name: Ada, directive: Find the key., model: openai/talker}
  - {name: Bo, directive: Hide the key., model: {name: openai/talker, temperature: 0.5, max_output_tokens: 300}}
residents:
  - {name: Iris, role: Keeps the minutes., model: openai/keeper}
events:
  - {at: 1m, say: {text: Who has the key?, to: [Iris]}}
