"""The one Markdown parser, table layout and splitter. Adapters only emit."""
