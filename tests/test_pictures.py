import os
import re
import shutil
import signal
import subprocess
import sys
import time
import warnings
from xml.etree import ElementTree

import psutil
import pytest

import oneann
from generators import FIXTURES, fixture
from oneann.render import layout
from oneann.render.tex import formula

MAGIC = {"svg": b"<?xml", "png": b"\x89PNG", "pdf": b"%PDF"}
AWKWARD = ['a"b', "<b>x</b>", "50%$x^$", "back\\slash\\N", "[red]&amp;"]


def awkward_network():
    y, out, x0, x1, cut = AWKWARD
    return oneann.Network(
        inputs={'"': x0, "$\\x$&": x1},
        weights={y: {y: "1/3", x1: "2/3"}, cut: {y: 1, "bias": "-1/2", cut: "1/9"}, out: {cut: -1}},
        output=out,
        analog=y,
    )


def texts(path):
    return [
        element.text for element in ElementTree.parse(path).iter() if element.tag.endswith("}text")
    ]


def figure_3_with(weight):
    return oneann.loads((FIXTURES / "figure3.toml").read_text().replace("2/3", weight))


def command(*arguments, **options):
    return subprocess.Popen([sys.executable, "-m", "oneann", *map(str, arguments)], **options)


@pytest.mark.parametrize("format_", MAGIC)
@pytest.mark.parametrize(
    "options", [{}, {"view": "dfa"}, {"view": "intervals"}, {"word": "10010"}, None]
)
def test_each_picture_in_each_format(options, format_, tmp_path, capfd):
    source = oneann.expand(1, "phi", [0, 1]) if options is None else fixture("figure3")
    oneann.draw(source, path := tmp_path / f"picture.{format_}", **options or {})
    assert path.read_bytes().startswith(MAGIC[format_])
    assert capfd.readouterr() == ("", "")


def test_weights_are_exact(tmp_path):
    oneann.draw(fixture("figure3"), path := tmp_path / "net.svg")
    assert {"1/rho", "2/3", "bias -1/2", "analog"} <= {text.strip() for text in texts(path)}


def test_names_stay_text_in_pictures(tmp_path):
    network, path = awkward_network(), tmp_path / "picture.svg"
    oneann.draw(network, path)
    assert set(AWKWARD) <= set(texts(path))
    oneann.draw(network, path, word=network.alphabet)
    assert set(network.alphabet) <= set(texts(path))


def test_names_stay_text_in_latex_html_and_the_terminal():
    network = awkward_network()
    representation = oneann.explain(network)
    assert r"\$\textbackslash{}x\$\&" in oneann.latex(representation)
    trace = network.trace(network.alphabet)
    assert all(name in oneann.describe(trace) for name in AWKWARD)
    assert "&lt;b&gt;x&lt;/b&gt;" in trace._repr_mimebundle_()["text/html"]


def test_values_display_themselves():
    network = fixture("figure1")
    for value in network, oneann.compile(network):
        assert "<svg" in value._repr_mimebundle_()["image/svg+xml"]
    for value, text in [
        (oneann.explain(network), "β = 3"),
        (oneann.subset("re:11", network), "counterexample"),
        (oneann.classify(network), "Corollary 1"),
        (oneann.expand(1, "phi", [0, 1]), "Pisot"),
        (oneann.compile(fixture("large-7k")), "too large"),
    ]:
        assert text in value._repr_mimebundle_()["text/html"]


def test_every_analog_neuron_is_drawn(tmp_path):
    oneann.draw(FIXTURES / "models" / "balanced.toml", path := tmp_path / "net.svg")
    assert texts(path).count("analog") == 2


@pytest.mark.parametrize(
    ("model", "word", "names"),
    [
        ("thermostat", "10,-4.5,1/3", {"t", "heater", "outside"}),
        ("thermostat", "", {"t", "heater", "outside"}),
        ("lif", "1:0,1:1", {"v", "spike", "excite", "inhibit"}),
        ("balanced", "0011", {"a", "b", "out", "wrong"}),
    ],
)
def test_a_run_shows_every_variable(model, word, names, cli, tmp_path):
    arguments = "draw", f"fixtures/models/{model}.toml", "--word", word, "-o", tmp_path / "run.svg"
    assert cli(*arguments).code == 0
    assert names <= set(texts(arguments[-1]))
    assert cli(*arguments, "--columns", min(names)).code == 0
    assert names & set(texts(arguments[-1])) == {min(names)}


def test_a_run_past_the_range_of_floats_is_refused():
    model = oneann.loads('step = "v = 10*v + x"\ninputs = { x = [1] }\nstate = { v = 0 }')
    with pytest.raises(oneann.InputError, match="v grows too large"):
        oneann.draw(model, word="1{400}")


def test_a_model_s_intervals_are_in_its_own_units(tmp_path):
    step = "v = v/2 + 100*x\nhigh = v > 150"
    model = oneann.Model(step=step, inputs={"x": [0, 1]}, state={"v": 0}, output="high")
    oneann.draw(model, path := tmp_path / "states.svg", view="intervals")
    assert {"v", "100"} <= set(texts(path))  # after a 1, v is over 150 if it was over 100


def test_without_a_path_the_picture_shows_inline(tmp_path):
    picture = oneann.draw(fixture("figure3"), view="intervals")
    picture.save(path := tmp_path / "states.svg")
    assert picture._repr_mimebundle_()["image/svg+xml"] == path.read_text()
    assert {"1/2", "thresholds of the next letter"} <= set(texts(path))
    with pytest.raises(oneann.InputError, match=r"save it as \.pdf"):
        picture.save(tmp_path / "states.tex")


@pytest.mark.parametrize("source", [FIXTURES / "figure3.toml", "re:a{60}"])
def test_a_dfa_fits_a_slide_and_stays_legible(source):
    svg = oneann.draw(source, view="dfa").render().decode()
    width, height = map(int, re.search(r'width="(\d+)pt" height="(\d+)pt"', svg).groups())
    assert width <= 960 and height <= 540
    assert float(re.search(r"scale\(([\d.]+)", svg)[1]) > 0.7


@pytest.mark.parametrize("source", [FIXTURES / "figure3.toml", "re:(ab){20}"])
def test_tikz_has_the_dfa_s_own_edges(source):
    dfa = oneann.compile(source)
    tikz = oneann.draw(dfa).render("tex").decode()
    drawn = re.findall(r"\\draw\[link\] \(n(\d+)\) .* \(n(\d+)\);\n.*\\texttt\{(.*)\}\};", tikz)
    assert {(int(s), x, int(t)) for s, t, label in drawn for x in label.split(r",\ ")} == {
        (state, letter, target)
        for state, row in enumerate(dfa.transitions.tolist())
        for letter, target in zip(dfa.alphabet, row, strict=True)
    }
    ringed = re.findall(r"ringed.*\(n(\d+)\) at", tikz)
    assert list(map(int, ringed)) == [s for s in range(len(dfa)) if dfa.is_accepting(s)]


@pytest.mark.parametrize(
    ("shown", "typeset"),
    [
        ("2*rho^12/3 - w1", r"2\,\rho^{12}/3 - w_{1}"),
        ("cbrt(2/3)*leak", r"\sqrt[3]{2/3}\,\mathit{leak}"),
        ("≈ 1.0000e-5000", r"{\approx} 1.0000\cdot 10^{-5000}"),
    ],
)
def test_numbers_are_typeset(shown, typeset):
    assert formula(shown) == typeset


def test_latex_keeps_huge_and_tiny_weights_exact():
    assert r"\frac{1}{10^{5000}}" in oneann.latex(oneann.explain(figure_3_with("10^-5000")))
    assert r"\frac{1}{3\cdot 10^{50}}" in oneann.latex(oneann.explain(figure_3_with("10^-50/3")))
    for weight in "3^-10000", "3^-200*10^-50":
        first = oneann.latex(oneann.explain(figure_3_with(weight))).split("$ =\n")[1]
        spelt = "".join(re.findall(r"\\texttt\{(.*)\}\\hfil", first))
        assert oneann.number(spelt.replace(r"\textasciicircum{}", "^")) == oneann.number(weight)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="TeX is not installed")
def test_tex_compiles_and_names_stay_text(tmp_path):
    graphs = [
        awkward_network(),
        figure_3_with("10^-5000"),
        oneann.compile(fixture("figure3")),
        oneann.Dfa([r"\input{x}", "é", "α", "日", "!`", "#_^~"], [[0] * 6], [0]),
        oneann.expand(1, "root(x^3-x^2-x-1)", [0, 1]),
    ]
    parts = [oneann.draw(graph).render("tex").decode() for graph in graphs]
    for network in awkward_network(), *map(figure_3_with, ["10^5000", "3^-10000", "sqrt(2/3)"]):
        parts.append(oneann.latex(oneann.explain(network)))
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{amsmath,tikz}\begin{document}"
        + "\n\n".join(parts)
        + "\n"
        + r"\end{document}",
        encoding="utf-8",
    )
    tex = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(tex, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    if shutil.which("pdftotext"):
        page = subprocess.check_output(["pdftotext", tmp_path / "paper.pdf", "-"], text=True)
        for name in "<b>x</b>", "[red]&amp;", r"back\slash\N", r"\input{x}", "U+65E5":
            assert name in page


def test_a_plot_ignores_the_user_s_matplotlib_settings(tmp_path):
    (tmp_path / "matplotlibrc").write_text(
        "text.usetex: True\naxes.formatter.use_mathtext: True\nfont.size: 40\nsavefig.bbox: tight\n"
    )
    environment = {**os.environ, "MPLBACKEND": "one_that_is_not_installed"}
    arguments = "draw", FIXTURES / "figure3.toml", "--word", "110", "-o", "run.svg"
    assert command(*arguments, cwd=tmp_path, env=environment).wait() == 0
    assert (tmp_path / "run.svg").read_bytes() == oneann.draw(arguments[1], word="110").render()


def test_sigterm_leaves_no_file_and_no_process(tmp_path):
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    process = command("draw", "re:[01]*1[01]{6}", "-o", "dfa.svg", cwd=tmp_path, env=environment)
    while not (
        layouts := [
            child
            for child in psutil.Process(process.pid).children()
            if child.cpu_times().user > 0.02  # well under way
        ]
    ):
        assert process.poll() is None
        time.sleep(0.01)
    process.terminate()
    assert process.wait() == 128 + signal.SIGTERM
    assert not layouts[0].is_running()
    assert list(tmp_path.iterdir()) == []


def test_an_arrangement_on_which_graphviz_aborts_is_passed_over(monkeypatch):
    monkeypatch.setattr(layout, "_MOST_EDGES_ON_A_SLIDE", 500)
    assert oneann.draw("re:[01]*1[01]{6}").render().count(b'class="edge"') == 2 * 128 + 1


def test_a_layout_that_does_not_end_is_stopped(monkeypatch):
    monkeypatch.setattr(layout, "MAX_LAYOUT_SECONDS", 0.001)
    with pytest.raises(oneann.InputError, match="did not end"):
        oneann.draw("re:[01]*1[01]{5}").render()


def test_a_warning_is_one_plain_line(cli, monkeypatch):
    monkeypatch.setattr("oneann.cli.main.dispatch", lambda _: warnings.warn("a\n b", stacklevel=1))
    assert cli("run").err == "warning: a b\n"


@pytest.mark.parametrize("name", ["compile", "run", "check"])
def test_out_of_memory_advises_only_an_option_that_exists(name, cli, monkeypatch):
    def exhaust(_):
        raise MemoryError

    has_option = "--max-states" in cli(name, "--help").out
    monkeypatch.setattr("oneann.cli.main.dispatch", exhaust)
    outcome = cli(name)
    assert (outcome.code, "--max-states" in outcome.err) == (3, has_option)
