"""The examples in the README and the manual are run as they stand."""

import doctest
import re
import shlex

import pytest

import oneann
from generators import FIXTURES, ROOT
from oneann.support import limits

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("*/*.md")]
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


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)


def test_every_public_name_is_documented():
    page = (ROOT / "docs" / "python.md").read_text()
    assert [public for public in oneann.__all__ if not re.search(rf"\b{public}\b", page)] == []


def test_every_limit_is_in_the_table():
    page = (ROOT / "docs" / "limits.md").read_text()
    fixed = [v for k, v in vars(limits).items() if k.startswith("MAX_") and k != "MAX_FILE_BYTES"]
    assert [
        value
        for value in [*fixed, *filter(None, vars(oneann.Limits()).values())]
        if f" {value:,}" not in page
    ] == []


def test_the_gallery_lists_each_file():
    listed = re.findall(r"^\| `(\S+)`", (FIXTURES / "README.md").read_text(), re.M)
    assert {*listed, "README.md"} == {path.name for path in FIXTURES.iterdir()}
