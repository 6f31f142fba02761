"""The five tools: their schemas, the reading of their arguments, and their results."""
