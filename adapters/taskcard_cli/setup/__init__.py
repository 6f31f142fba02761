"""The steps of `taskcard init`."""
