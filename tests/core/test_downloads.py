"""Which addresses count as a platform's own, and where a download stops."""

import pytest

from taskcard.platform import FileTooLarge, is_on, read_limited

ORIGINS = ["https://files.example", "http://api.example:8080/v1"]


@pytest.mark.parametrize(
    "url", ["https://files.example/a b?c=@", "https://FILES.example:443", "http://api.example:8080/"]
)
def test_the_same_scheme_host_and_port_match(url):
    assert is_on(url, ORIGINS)


@pytest.mark.parametrize(
    "url",
    [
        "http://files.example/a",
        "https://files.example:444/a",
        "https://files.example:0/a",
        "https://files.example:x/a",
        "https://files.example.other.example/a",
        "https://files.example@other.example/a",
        "https://user@files.example/a",
        "https://other.example\\@files.example/a",
        "https://files.exa\tmple/a",
        " https://files.example/a",
        "//files.example/a",
        "https://[",
        "",
    ],
)
def test_nothing_else_does(url):
    assert not is_on(url, [*ORIGINS, ""])


async def test_reading_stops_at_the_first_chunk_past_the_limit():
    taken = []

    async def chunks():
        for chunk in (b"ab", b"cd", b"ef"):
            taken.append(chunk)
            yield chunk

    with pytest.raises(FileTooLarge):
        await read_limited(chunks(), 3)
    assert taken == [b"ab", b"cd"]
    assert await read_limited(chunks(), 6) == b"abcdef"
