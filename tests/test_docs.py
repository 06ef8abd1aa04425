"""The examples in the README and the manual are run as they stand."""

import doctest
import re
import shlex
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import walk_packages

import pytest

import oneann
from generators import FIXTURES, ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("*/*.md"), *ROOT.glob("docs/*/*.md")]
PAGES = sorted(page for page in PAGES if not page.parent.name.startswith("."))
FLAGS = doctest.ELLIPSIS


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize(
    "page", [p for p in PAGES if re.search("```(console|pycon)", p.read_text())], ids=name
)
def test_examples(page, cli, tmp_path, monkeypatch):
    (tmp_path / "fixtures").symlink_to(FIXTURES)
    monkeypatch.chdir(tmp_path)
    session = ""
    for kind, block in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S):
        if kind == "toml" and (file := re.match(r"# (\S+\.toml)\n", block)):
            (tmp_path / file[1]).write_text(block)
        session += block + "\n" if kind == "pycon" else ""
        for example in re.split(r"^\$ ", block, flags=re.M)[1:] if kind == "console" else ():
            command, _, expected = example.partition("\n")
            outcome = cli(*shlex.split(command)[1:])
            assert doctest.OutputChecker().check_output(expected, outcome.out, FLAGS), outcome
    test = doctest.DocTestParser().get_doctest(session, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(optionflags=FLAGS).run(test).failed == 0


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`]*`", "code", page.read_text(), flags=re.S)
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            assert not anchor or anchor in anchors(target), (page, path, anchor)


def test_every_public_name_is_documented():
    page = (ROOT / "docs" / "reference" / "python.md").read_text()
    assert [public for public in oneann.__all__ if not re.search(rf"\b{public}\b", page)] == []


def test_every_limit_is_in_the_table():
    """In whichever module it stands. The few that are left out refuse nothing."""
    page, values = (
        (ROOT / "docs" / "reference" / "limits.md").read_text(),
        dict(vars(oneann.Limits())),
    )
    for module in walk_packages(oneann.__path__, "oneann."):
        for limit in re.findall(r"^MAX_\w+", Path(find_spec(module.name).origin).read_text(), re.M):
            values[limit] = getattr(import_module(module.name), limit)
    values["MAX_FILE_BYTES"] >>= 20
    unseen = {"timeout", "MAX_LENGTH", "MAX_NODES", "MAX_SUMS", "MAX_REMEMBERED_PIECES"}
    assert len(values) > 30
    assert {n: v for n, v in values.items() if n not in unseen and f" {v:,}" not in page} == {}


def test_the_gallery_lists_each_file():
    listed = re.findall(r"^\| `(\S+)`", (FIXTURES / "README.md").read_text(), re.M)
    assert {*listed, "README.md"} == {path.name for path in FIXTURES.iterdir()}
