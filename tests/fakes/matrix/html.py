"""A `formatted_body` as a client draws it."""

from html.parser import HTMLParser

# What the specification asks clients to keep, and <font>, which it has deprecated.
_TAGS = """del h1 h2 h3 h4 h5 h6 blockquote p a ul ol sup sub li b i u strong em s code hr br div table thead tbody tr
th td caption pre span img details summary font"""
_BLOCKS = {"div", "p", "pre", "li", "tr", "hr", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"}
_EMPTY = {"br", "hr", "img"}
_DEEPEST = 100


class Drawing(HTMLParser):
    """`lines` holds each line's pieces as (text, the tags around it). With `addresses`, each follows its link."""

    def __init__(self, html, addresses=False):
        super().__init__()
        self.lines, self.problems = [[]], []
        self._open, self._addresses = [], addresses
        self.feed(html)
        self.close()
        self.problems += [f"<{tag}> is not closed" for tag, _ in self._open]

    @property
    def text(self):
        return "\n".join("".join(text for text, _ in line) for line in self.lines)

    def handle_starttag(self, tag, attributes):
        if tag not in _TAGS.split() or len(self._open) >= _DEEPEST:
            self.problems.append(f"clients drop <{tag}> at depth {len(self._open)}")
        if tag == "br" or (tag in _BLOCKS and self.lines[-1]):
            self.lines.append([])
        if tag not in _EMPTY:
            self._open.append((tag, dict(attributes)))

    def handle_startendtag(self, tag, attributes):
        self.handle_starttag(tag, attributes)

    def handle_endtag(self, tag):
        opened, attributes = self._open.pop() if self._open else (None, {})
        if opened != tag:
            self.problems.append(f"</{tag}> closes <{opened}>")
        if tag == "a" and self._addresses:
            self.handle_data(f" {attributes.get('href')} ")
        if tag in ("td", "th"):
            self.handle_data(" ")
        if tag in _BLOCKS and self.lines[-1]:
            self.lines.append([])

    def handle_data(self, text):
        tags = {tag for tag, _ in self._open}
        self.lines[-1].append((text if "pre" in tags else text.replace("\n", " "), tags))


def problems_of(content):
    """What is wrong with the content of a message that a bot sends."""
    found = Drawing(content.get("formatted_body", "")).problems
    if not content.get("body", "").strip():
        found.append("it has no plain text")
    if "m.mentions" not in content:
        found.append("without m.mentions, any name in its text pings")
    return found + (problems_of(content["m.new_content"]) if "m.new_content" in content else [])
