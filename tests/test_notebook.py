"""The guides' notebooks in a real kernel, and how each public value displays."""

import re
from functools import cache
from html import unescape

import nbformat
import pytest
from IPython.core.formatters import DisplayFormatter
from jupyter_client import AsyncKernelManager
from nbclient import NotebookClient

import oneann
from generators import FIXTURES, ROOT, fixture

GUIDES = ROOT / "docs" / "guides"
RAW = re.compile(r"\b[A-Z]\w+\(\w+=|frozendict|frozenset| at 0x")
"""What the `repr` of a dataclass, a named tuple or a plain object looks like."""


def shown(value):
    """By MIME type, as IPython would send it."""
    return DisplayFormatter().format(value)[0]


def executed(name, tmp_path, monkeypatch):
    """Each cell's last line, and what it shows."""
    notebook = nbformat.read(GUIDES / name, as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    manager = AsyncKernelManager(ip="127.0.0.1", connection_file=str(tmp_path / "kernel.json"))
    client = NotebookClient(notebook, manager, resources={"metadata": {"path": tmp_path}})
    client.execute(cleanup_kc=True)
    results = []
    for cell in cells:
        [output] = cell.outputs  # so no warning either
        assert not RAW.search(output.data["text/plain"]), cell.source
        results.append((cell.source.splitlines()[-1], output.data))
    return results


def test_the_notebook_on_pytorch(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    results = executed("gru.ipynb", tmp_path, monkeypatch)
    _, refuted, mistake, proved, dfa, states, checked = (data for _, data in results)
    assert "fails: " in refuted["text/plain"]
    assert sorted(re.findall("True|False", mistake["text/plain"])) == ["False", "True"]
    assert "holds: " in proved["text/plain"]
    assert "4 states" in dfa["text/plain"] and "<svg" in dfa["image/svg+xml"]
    assert any(kind.startswith("image/") for kind in states)
    assert checked["text/plain"].startswith("valid: ")


def test_the_gallery_has_what_pytorch_libraries_export(tmp_path, monkeypatch):
    pytest.importorskip("snntorch")
    pytest.importorskip("norse")
    monkeypatch.chdir(tmp_path)
    [script] = re.findall(
        r"```python\n(.*?)```", (GUIDES / "spiking-networks.md").read_text(), re.S
    )
    exec(script, {})
    settings = {"dt": "1e-6", "reset": "value"}
    for name, own in ("leaky.nir", {}), ("norse.nir", {"current_jumps": 1}):
        exported, kept = (
            oneann.load(folder / name, constants=settings | own) for folder in (tmp_path, FIXTURES)
        )
        assert exported == kept
    with pytest.raises(oneann.InputError, match="may be Norse's LIFCell"):
        oneann.load(tmp_path / "norse.nir", constants=settings)


def test_the_teaching_notebook(tmp_path, monkeypatch):
    results = executed("teaching.ipynb", tmp_path, monkeypatch)
    for start, kind, text in [
        ("language", "text/html", "(0|1)* 1 (0|1)"),
        ("dfa", "image/svg+xml", "<svg"),
        ("dfa.reverse()", "text/html", "∅"),
        ("oneann.equivalent", "text/html", "shortest counterexample (2 letters):\n11"),
        ("oneann.build", "image/svg+xml", "bias"),
        ("neuron.trace", "text/html", ">0.618034</code></td>"),
        ("oneann.draw(neuron, word=", "image/svg+xml", ">y</text>"),
        ("oneann.draw(neuron, view=", "image/svg+xml", "1/2"),
        ("oneann.classify", "text/html", "not context-free"),
        ('oneann.expand("1/2", "phi"', "text/html", "regular (Theorem 2)"),
    ]:
        data = next(data for line, data in results if line.startswith(start))
        assert text in data[kind], start
    assert not [*tmp_path.glob("*.svg"), *tmp_path.glob("*.png")]


@cache
def examples():
    """Values, each with something that both its display and its description must say."""
    network, alarm = fixture("figure1"), oneann.load(FIXTURES / "models" / "alarm.toml")
    dfa, cut = oneann.compile(network), oneann.CutLanguage("3/2", [0, 1], at_most=1)
    expansions = oneann.expand(1, "3/2", [0, 1])
    return [
        (oneann.pattern("a+b"), "a+ b\nover the letters a, b"),
        (cut, "≤ c"),
        (cut.reverse() | dfa, "<L1>^R|<L2>\nL1 = <CutLanguage: at most 1 in base 3/2"),
        (dfa.map({0: "a", 1: "b"}).star(), "L1 = h(<L2>), where h is 0 ↦ a, 1 ↦ b\nL2 = <Dfa"),
        (oneann.compile("re:ab*").reverse(), "→  1      {0}  {1}"),
        (alarm, "average = leak*average"),
        (alarm.over(("1", "0")), "average = leak*average"),
        (oneann.load(FIXTURES / "figure3.toml", constants={"rho": "1.3+-0.1"}), "1/rho"),
        (alarm.trace("11"), "0.234375"),
        (network.trace("10"), "10 ∉ L"),
        (oneann.lower(alarm), "[23/35, 1]  (7/8)·y + 1/8"),
        (oneann.explain(network), "β = 3"),
        (oneann.conditions(network), "Corollary 1 applies: yes"),
        (oneann.classify(network), "Corollary 1"),
        (oneann.classify(alarm).proof, "infinitely many residual languages"),
        (oneann.classify(fixture("figure5")).proof, "Theorem 2"),
        (oneann.subset("re:11", network), "counterexample"),
        (oneann.verify(alarm, oneann.Limits(max_steps=20_000)), "always within"),
        (oneann.growth("re:(0|10)*"), "1.618"),
        (oneann.construct(dfa), "by the method"),
        (oneann.state_intervals(network), "[1/2, 1]"),
        (oneann.number("1/phi"), "1/phi ≈ 0.618034"),
        (expansions, "a continuum"),
        (expansions.divergence, "never recurs"),
        (oneann.expand(1, "phi", [0, 1]).greedy, "11(0)^ω"),
        (oneann.sweep("classify", alarm, vary={"leak": ["1/2"]}), "0.5: regular"),
    ]


def test_values_display_and_describe_themselves():
    for value, text in examples():
        bundle, description = shown(value), oneann.describe(value)
        assert text in bundle["text/plain"]
        assert text in description
        assert not RAW.search(str(bundle) + description), text


def test_a_value_in_a_list_takes_one_line():
    for value, text in examples():
        line = repr(value)
        assert not RAW.search(line) and "\n" not in line and len(line) <= 100, text


def test_every_public_class_displays_itself():
    classes = [x for name in oneann.__all__ if isinstance(x := getattr(oneann, name), type)]
    plain = [x for x in classes if not hasattr(x, "_repr_mimebundle_")]
    # Limits shows as the call that makes it.
    assert [x for x in plain if not issubclass(x, Exception)] == [oneann.Limits]


def test_a_sweep_over_two_constants_is_a_map():
    vary = {"leak": ["1/2"], "on": ["0.6", "0.7"]}
    sweep = oneann.sweep("classify", FIXTURES / "models" / "alarm.toml", vary=vary)
    assert ">leak</text>" in shown(sweep)["image/svg+xml"]


def test_large_values_stay_short():
    dfa = oneann.compile(fixture("large-7k"))
    state = {f"v{i}": i for i in range(300)}
    wide = oneann.Model(
        inputs={"x": [0, 1]}, state=state, step="\n".join(f"{v} += x" for v in state)
    )
    for value, text in [
        (dfa, "6,894 states"),
        (dfa.reverse(), "describe"),
        (oneann.pattern("0{30000}1"), "describe"),
        (oneann.number(3) ** 1_000_000, "≈ 1.79771e+477121"),
        (wide, "describe"),
        (wide.trace("1{500}"), "500 rows and 302 columns"),
        (fixture("figure1").trace("1{300}"), "601 rows"),
    ]:
        plain = shown(value)["text/plain"]
        assert text in plain
        assert len(plain) < 12_000 and plain.count("\n") <= 100
    *_, last, _ = shown(wide.trace("1{500}"))["text/plain"].splitlines()
    assert last.split()[:3] + last.split()[-1:] == ["500", "1", "500", str(299 + 500)]


def test_users_text_stays_text():
    name = "$x$&lt;"
    weights = {"y": {"y": "1/2", "x": "1/2"}, name: {"y": 1, "bias": "-1/2"}}
    network = oneann.Network(inputs={name: "x"}, weights=weights, output=name, analog="y")
    cut = oneann.CutLanguage(2, {name: 1}, below=1)
    runs = network.trace([name]), network.signals([name])
    for value in *runs, cut, cut.star(), oneann.lower(network), oneann.compile(cut).reverse():
        # Neither a browser nor MathJax reads what is escaped inside these two elements.
        quoted = re.findall(r"<(?:pre|code)[^>]*>([^<]*)</", html := shown(value)["text/html"])
        assert sum(unescape(text).count(name) for text in quoted) == unescape(html).count(name) > 0
    model = oneann.Model(inputs={"x": [0]}, step="y = x  # </pre><script>")
    assert "# &lt;/pre&gt;&lt;script&gt;" in shown(model)["text/html"]
