"""MCP over Streamable HTTP: who may call, and how produced files are fetched."""
