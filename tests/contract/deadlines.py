"""Fixtures that keep a loaded machine from meeting the deadlines after which an answer takes another way."""

import pytest

from taskcard.store import engine
from taskcard_slack import people, private

_REAL_PATIENCE, _REAL_LOOKUP = private.PATIENCE_SECONDS, people.LOOKUP_SECONDS


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    monkeypatch.setattr(engine, "LOCK_WAIT_SECONDS", 60)
    monkeypatch.setattr(private, "PATIENCE_SECONDS", 20)
    monkeypatch.setattr(people, "LOOKUP_SECONDS", 20)


@pytest.fixture
def hurried(unhurried, monkeypatch):
    """Slack's real deadlines, for a test that makes the adapter meet them."""
    assert _REAL_LOOKUP < _REAL_PATIENCE < 3
    monkeypatch.setattr(private, "PATIENCE_SECONDS", _REAL_PATIENCE)
    monkeypatch.setattr(people, "LOOKUP_SECONDS", _REAL_LOOKUP)
