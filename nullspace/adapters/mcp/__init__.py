"""MCP tools for residents on a model. The operator names the servers and each tool that may be called."""
