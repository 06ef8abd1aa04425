import json
import os
import tomllib
import warnings
from concurrent.futures import ThreadPoolExecutor
from random import Random
from xml.etree import ElementTree

import numpy as np
import pygraphviz
import pytest
from aalpy.automata import Dfa, MarkovChain, McState
from aalpy.utils import load_automaton_from_file, save_automaton_to_file
from automata.fa.dfa import DFA
from automata.fa.nfa import NFA

import oneann
from generators import fixture, random_dfa
from oneann import InputError
from oneann.frontend import templates
from oneann.frontend.documents import parse_toml
from oneann.frontend.dot_syntax import parse_dot
from oneann.support.errors import InputWarning


def jflap(*transitions, kind="fa", initial="<initial/>"):
    moves = "".join(
        f"<transition><from>{s}</from><to>{t}</to><read>{x}</read></transition>"
        for s, x, t in transitions
    )
    states = f'<state id="3">{initial}</state><state id="7"><final/></state><state id="10"/>'
    return f"<structure><type>{kind}</type><automaton>{states}{moves}</automaton></structure>"


def dot(body):
    return f"digraph g {{ __start0 -> s; t [shape=doublecircle]; {body} }}"


def rejecting(body):
    return f"digraph {{ qi [shape=point]; qi -> s; s -> t [label=0]; t -> s [label=1]; {body} }}"


def mona(label):
    return f"""digraph MONA_DFA {{ node [shape = doublecircle]; 1; node [shape = box]; 0;
        init [shape = plaintext, label = ""]; init -> 0; 0 -> 1 [label="{label}"]; }}"""


@pytest.mark.filterwarnings("ignore:the label")
@pytest.mark.parametrize(
    ("format_", "text", "pattern"),
    [
        ("jff", jflap((3, "a", 7), (3, "a", 10), (10, "b", 7)), "ab?"),
        ("jff", jflap((3, "", 10), (10, "λ", 7), (7, "a", 7)), "a*"),
        ("jff", jflap((3, "a, b", 7), (7, "[c-e]", 7)), "[ab][cde]*"),
        ("jff", jflap((3, "01", 7), (7, "10,1", 3)), "01((10|1)01)*"),
        ("jff", jflap((3, "&amp;", 7), (3, "+", 7)), r"\&|\+"),
        ("dot", dot("s -> t [label=0]; t -> t [label=1]"), "01*"),
        (
            "dot",
            dot('/* a */ "s" -> u [label="a"] // b\n s -> t [label=a]; u -> t [label=<b>]'),
            "ab?",
        ),
        ("dot", dot('s -> t [label="a,b"]; t -> s [label="ε"]'), "[ab]+"),
        (
            "dot",
            dot("edge [label=tick]; s -> {t u}; node [shape=doublecircle]; u -> v"),
            "<tick>{1,2}",
        ),
        ("dot", dot("s -> t [label=a]") + "// the end\n/* really */", "a"),
        ("dot", dot("s -> t [label=a]") + "// {a}\n/* } */ # }", "a"),
        ("dot", dot("t -> s [label=a, dir=back]"), "a"),
        ("dot", dot("s -> t [label=a, dir=both]"), "a(aa)*"),
        ("dot", dot("i [style=invis]; i -> t; s -> t [label=a]"), "a?"),
        ("dot", dot("i [shape=None]; t -> i [dir=back]; s -> t [label=a]"), "a?"),
        ("dot", dot('"" [shape=none]; "" -> t; s -> t [label=a]'), "a?"),
        ("dot", dot("s -> t [label=a]; t -> s [style=invis]"), "a"),
        ("dot", dot(r's -> t [label="\epsilon"]; t -> t [label=a]'), "a*"),
        ("dot", dot(r's -> t [label="a,\lambda"]; t -> u [label=eps]'), "a?"),
        ("dot", dot('s -> t [label="a-c"]; t -> t [label="0;1"]'), "[a-c][01]*"),
        ("dot", dot(r's -> t [label="{0, 1}"]; t -> t [label="a,\nb\l"]'), "[01][ab]*"),
        ("dot", mona("X"), "0|1"),
        ("dot", mona(r"0 1\nX,1"), "<0:0>|<0:1>|<1:1>"),
        ("dot", rejecting("s [label=s0]; t [label=s1]"), "∅[01]"),
        ("dot", dot("__start1 -> t; s -> t [label=a]"), "a?"),
        (
            "dot",
            'digraph { i [shape=point]; s [peripheries=2]; i -> s; s -> s [label="\\""] }',
            '"*',
        ),
    ],
)
def test_reading(format_, text, pattern):
    assert oneann.equivalent(oneann.loads(text, format_), oneann.pattern(pattern))


BOMB = '<!DOCTYPE s [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;&a;">]><structure>&b;</structure>'


@pytest.mark.parametrize(
    ("format_", "text", "message"),
    [
        ("jff", jflap(kind="pda"), "pushdown automaton"),
        ("jff", jflap(kind="moore"), "Moore machine"),
        ("jff", jflap((3, "a", 7), initial=""), "no initial state"),
        ("jff", jflap((3, "a+a*b", 7)), "patterns"),
        ("jff", jflap((3, "a", 8)), 'no state with the id "8"'),
        ("jff", jflap((3, " ", 7)), "a space"),
        ("jff", "<structure>", "not valid XML"),
        ("jff", BOMB, "entities"),
        ("dot", "digraph { s -> t [label=a] }", "no initial state"),
        ("dot", dot('s [shape=record, label="s|1"]'), "Moore machine"),
        ("dot", dot('s -> t [label="a/1"]'), "Mealy machine"),
        ("dot", dot('s -> t [label="a:0.5"]'), "probability"),
        ("dot", dot('s -> t [label="a*"]'), "patterns"),
        ("dot", dot("s -> t"), "no label"),
        ("dot", "graph { a -- b }", "undirected"),
        ("dot", "digraph { a -> ", "not valid DOT: syntax error in line"),
        ("dot", 'digraph { a [label="', "not valid DOT"),
        ("dot", "digraph { /* a", "not valid DOT"),
        ("dot", rejecting('s [label="0/0"]; t [label="1/1"]'), "Moore machine"),
        ("dot", rejecting('s [label="s|0"]; t [label="t|1"]'), "Moore machine"),
        ("dot", rejecting(r's [label="s\n0"]'), "Moore machine"),
        ("dot", rejecting("s [label=<<table><tr><td>s</td><td>0</td></tr></table>>]"), "Moore"),
        ("dot", rejecting("t [color=green]"), "differ in color"),
        ("dot", dot("s -> t [label=0.3]; s -> s [label=0.7]; t -> t [label=1]"), "Markov chain"),
        ("dot", dot("s -> t [label=X]; t -> t [label=0]"), "MONA"),
        ("dot", mona("~a"), "formula"),
        ("dot", mona(r"X\n" * 40 + "X"), "limit"),
        ("dot", dot('s -> t [label="*"]'), "several letters"),
        ("dot", dot('s -> t [label="10-20"]'), "range"),
        ("dot", dot("s -> t [label=a, dir=none]"), "no direction"),
        ("dot", "strict " + dot("s -> t [label=a]; s -> t [label=b]"), "two labels"),
        ("dot", dot("\n\ns -> 1a"), 'line 3: .*found "1a"'),
        ("dot", dot("{" * 5000), "limit"),
        ("dot", "", "not valid DOT"),
        ("dot", dot("s -> t [label=a]") + dot("s -> t [label=b]"), "text follows"),
        ("dot", dot("s -> t [label=a]") + " t -> s }", "text follows"),
        ("dot", dot("s -> t [label=a]") + " t -> s", "text follows"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_file_that_is_something_else(format_, text, message, capfd):
    with pytest.raises(InputError, match=message):
        oneann.loads(text, format_)
    assert capfd.readouterr() == ("", "")
    assert "a" in oneann.loads(dot("s -> t [label=a]"), "dot")


@pytest.mark.parametrize("format_", ["jff", "dot", "json", "toml"])
@pytest.mark.parametrize(
    "letters",
    [
        "10",
        "[]{};*X",
        ["eps", "ɛ", "a-c", "0;1", "{a}", "a[", "\\lambda"],
        "\"&'\\%",
        ["tick", "λ", "a/b", "&amp;", "\\n", "a*", "[a-z]", "é", "−"],
    ],
)
def test_letters_survive_a_round_trip(format_, letters):
    dfa = oneann.compile(random_dfa(Random(1), 6, letters))
    assert oneann.compile(oneann.loads(oneann.dumps(dfa, format_), format_)) == dfa


def test_an_acceptor_in_which_nothing_accepts_loads_and_a_markov_chain_does_not(tmp_path):
    hypothesis = Dfa.from_state_setup({"s0": (False, {0: "s0", 1: "s0"})})
    save_automaton_to_file(hypothesis, tmp_path / "first")
    assert oneann.equivalent(tmp_path / "first.dot", "re:∅")
    sun, rain = McState("s0", "sun"), McState("s1", "rain")
    sun.transitions, rain.transitions = [(sun, 0.9), (rain, 0.1)], [(sun, 1.0)]
    save_automaton_to_file(MarkovChain(sun, [sun, rain]), tmp_path / "chain")
    with pytest.raises(InputError, match="Markov chain"):
        oneann.load(tmp_path / "chain.dot")


def random_dot(random, depth=2):
    def node():
        return random.choice(["a", '"a"', "b:n", "-1.5", "é_1", r'"c\"\\"', '"d" + "e"', "<f>"])

    def attributes():
        return random.choice(
            ["[x=1]", '[x="2"; y=<<i>3</i>>]', "[y=4,][x=5]", "[]", '[x="6\\\n7"]']
        )

    def end():
        if depth == 0 or random.random() < 0.8:
            return random.choice([node(), f"{node()}, {node()}"])
        opening = random.choice(["", "subgraph", f"subgraph s{random.randrange(10**9)}"])
        return opening + random_dot(random, depth - 1)

    statements = (
        random.choice(
            [
                f"{random.choice(['node', 'Edge', 'graph'])} {attributes()}",
                f"{node()} {attributes()}",
                f"{end()} -> {end()} {attributes()}",
                f"{end()}->{end()}->{node()}",
                "z = 1",
            ]
        )
        + random.choice([";", "\n", " /* } */ ", "; // ]\n"])
        for _ in range(4)
    )
    return "{" + "".join(statements) + "}"


@pytest.mark.parametrize("seed", range(100))
def test_the_dot_parser_agrees_with_graphviz(seed):
    def shown(attributes):
        return [attributes.get(key) or "" for key in "xy"]

    text = "digraph " + random_dot(Random(seed))
    ours, theirs = parse_dot(text), pygraphviz.AGraph(string=text)
    assert {name: shown(node) for name, node in ours.nodes.items()} == {
        str(node): shown(node.attr) for node in theirs.nodes()
    }, text
    assert sorted(
        (tail, head, shown(attributes)) for tail, head, attributes in ours.edges
    ) == sorted((*map(str, edge), shown(edge.attr)) for edge in theirs.edges()), text


def test_dot_is_read_in_threads_beside_one_that_logs(capfd):
    dfa = oneann.compile(fixture("figure3"))
    text = oneann.dumps(dfa, "dot")

    def work(number):
        os.write(2, b"log\n")
        with pytest.raises(InputError, match="line 3"):
            oneann.loads(text.replace("LR;", "=;"), "dot")
        return oneann.loads(text, "dot")

    with ThreadPoolExecutor(4) as pool:
        assert all(oneann.compile(nfa) == dfa for nfa in list(pool.map(work, range(40))))
    assert capfd.readouterr().err == "log\n" * 40


@pytest.mark.parametrize("label", ["a,b", "λ", "&lt;tick&gt;"])
def test_a_label_that_jflap_runs_differently_is_reported(label):
    with pytest.warns(InputWarning, match="JFLAP would"):
        oneann.loads(jflap((3, label, 7)), "jff")


def test_jflap_can_run_every_label_that_we_write():
    text = oneann.dumps(random_dfa(Random(1), 2, ["[", "a[", "[a-z]", "λ"]), "jff")
    labels = {read.text for read in ElementTree.fromstring(text).iter("read")}
    assert [label for label in labels if "[" in label] == ["[[-[]"]
    with warnings.catch_warnings(action="error"):
        oneann.loads(text, "jff")
        oneann.loads(jflap((3, "ab", 7), (3, "[a-c]", 7), (3, "", 7)), "jff")


def test_templates_agree_with_format_strings(monkeypatch):
    monkeypatch.setattr(templates, "_SLICE_BYTES", 1000)
    random = np.random.default_rng(1)
    table = random.integers(0, 10 ** random.integers(1, 10, (1000, 2)))
    table[:3] = [0, 9], [10, 999_999_999], [10**9, 2**31 - 1]
    odd, long = "é{0}}", "x" * 64
    shapes = ["<{0} {2}{1}", "{1}" + templates.literal(odd), long + "{2}" + long + "y", ""]
    choices = random.integers(0, 4, len(table))
    assert b"".join(templates.filled(shapes, table, choices)).decode() == "".join(
        [f"<{i} {b}{a}", f"{a}{odd}", f"{long}{b}{long}y", ""][choices[i]]
        for i, (a, b) in enumerate(table.tolist())
    )


@pytest.mark.parametrize(("states", "letters"), [(1, ""), (3, ""), (1, "a"), (12_000, "abc")])
def test_tables_of_every_shape_are_saved(states, letters):
    table = np.random.default_rng(1).integers(0, states, (states, len(letters)))
    dfa = oneann.Dfa(letters, table, range(1, states, 3), start=states // 2)
    for format_, read in ("json", json.loads), ("toml", tomllib.loads):
        saved = read(oneann.dumps(dfa, format_))
        assert (saved["transitions"], saved["accepting"]) == (table.tolist(), [*dfa.accepting])
    for format_ in "jff", "dot":
        assert oneann.compile(oneann.loads(oneann.dumps(dfa, format_), format_)) == oneann.compile(
            dfa
        )


@pytest.mark.parametrize("quotes", ['"' * 3, "'" * 3])
def test_a_typeset_minus_stays_in_a_string_of_several_lines(quotes):
    text = f"a = {quotes}\n'−' \"\n−{quotes[0]}{quotes}\nb = −1"
    assert parse_toml(text) == {"a": f"'−' \"\n−{quotes[0]}", "b": -1}


def test_jflap_states_do_not_overlap():
    root = ElementTree.fromstring(oneann.dumps(oneann.compile(fixture("figure3")), "jff"))
    places = [complex(float(s.findtext("x")), float(s.findtext("y"))) for s in root.iter("state")]
    assert min(abs(a - b) for i, a in enumerate(places) for b in places[:i]) > 80


def test_aalpy_reads_what_we_write_and_we_read_what_it_writes(tmp_path):
    dfa = oneann.compile(fixture("figure3"))
    oneann.save(dfa, tmp_path / "ours.dot")
    save_automaton_to_file(
        load_automaton_from_file(tmp_path / "ours.dot", "dfa"), tmp_path / "theirs"
    )
    assert oneann.compile(tmp_path / "theirs.dot") == dfa


def test_automata_lib_in_both_directions():
    dfa = oneann.compile(fixture("figure3"))
    theirs = dfa.to_automata()
    assert (len(theirs.minify().states), theirs.accepts_input("1100")) == (31, dfa.accepts("1100"))
    assert oneann.compile(theirs) == dfa
    nfa = NFA.from_regex("(ab|b)*a")
    assert oneann.equivalent(nfa, "re:(ab|b)*a")
    assert oneann.equivalent(oneann.build(DFA.from_nfa(nfa).to_partial()), nfa)


def test_networkx():
    graph = oneann.compile("re:a*b").to_networkx()
    assert (len(graph), graph.number_of_edges(), graph.graph["start"]) == (3, 6, 0)
    assert (graph.nodes[1]["accepting"], graph[0][1]["b"]["letter"]) == (True, "b")
