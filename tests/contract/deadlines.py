"""Fixtures that keep a loaded machine from meeting the deadlines after which an answer takes another way."""

import pytest

from taskcard.platform import intake
from taskcard.store import engine
from taskcard_slack import incoming, locations

_REAL_PATIENCE, _REAL_LOOKUP = intake.PATIENCE_SECONDS, incoming.LOOKUP_SECONDS


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    monkeypatch.setattr(engine, "LOCK_WAIT_SECONDS", 60)
    monkeypatch.setattr(intake, "PATIENCE_SECONDS", 20)
    monkeypatch.setattr(incoming, "LOOKUP_SECONDS", 20)
    monkeypatch.setattr(locations, "LOOKUP_SECONDS", 20)


@pytest.fixture
def hurried(unhurried, monkeypatch):
    """The real deadlines, for a test that makes the adapter meet them."""
    assert _REAL_LOOKUP < _REAL_PATIENCE < 3
    monkeypatch.setattr(intake, "PATIENCE_SECONDS", _REAL_PATIENCE)
    monkeypatch.setattr(incoming, "LOOKUP_SECONDS", _REAL_LOOKUP)
