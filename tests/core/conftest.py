import pytest

from tests.core.lists import SCOPE


@pytest.fixture
def tasks(service):
    return service.tasks(SCOPE, display_name="Ann")
