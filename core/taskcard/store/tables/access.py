"""Tokens and accounts."""
