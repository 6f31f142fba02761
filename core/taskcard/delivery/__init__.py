"""Keeps each posted card equal to its list, within the budget of its platform."""
