"""Everything that reaches the outside: model providers, MCP servers, the web, embeddings and a worker's board."""
