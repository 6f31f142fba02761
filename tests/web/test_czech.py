"""The templates' words, which the check of all packages' Python does not see."""

from jinja2 import Environment, nodes

from tests.test_translations import CORE, ROOT, czech_of, said_in

PACKAGE = ROOT / "adapters" / "taskcard_web"


def said_in_templates():
    for path in PACKAGE.rglob("*.html"):
        for call in Environment().parse(path.read_text()).find_all(nodes.Call):
            match getattr(call.node, "name", None):
                case "say":
                    yield call.args[0].value
                case "plural":
                    yield call.args[0].value, call.args[1].value


def test_the_catalog_has_what_the_pages_say_and_no_more():
    said = {*said_in_templates(), *said_in(PACKAGE)}
    assert said - czech_of(CORE).keys() - czech_of(PACKAGE).keys() == set()
    assert czech_of(PACKAGE).keys() - said == set()
