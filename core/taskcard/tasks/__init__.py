"""The list and its rules, free of I/O."""
