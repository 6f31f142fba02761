"""The scripted agent of `taskcard demo`."""
