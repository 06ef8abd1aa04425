"""The jobs that have a peer."""

import sys
from collections import defaultdict
from functools import partial
from itertools import chain, product
from statistics import geometric_mean

import oneann
import peers
from inputs import FIXTURES, large_network, random_dfa, shuffled
from timing import FOLDER, best, command, duration, process, ratio, saved, warm


def _large_inputs(random):
    for name in "large-122k", "large-619k", "large-1m", "large-2m":
        yield f"`{name}`", oneann.load(FIXTURES / f"{name}.toml")
    for degree, feedback, sign in product([1, 2, 3, 4], [False, True], [1, -1]):
        name = f"8 random, with{'out' * (not feedback)} feedback"
        yield name, large_network(random, degree, sign, feedback)


def large_compiles(random):
    """A row of several networks has their geometric means."""
    yield "Networks", "States", "Command", "Library", "OpenFst minimises", "Faster by", "Least"
    groups = defaultdict(list)
    for name, network in _large_inputs(random):
        dfa, ours = oneann.compile(network), warm(oneann.compile, lambda n=network: [n])
        whole, _ = command("compile", saved(network, "large.json"))
        theirs = peers.openfst_minimize(dfa)
        groups[name].append((len(dfa), whole, ours, theirs, theirs / ours))
    for name, rows in (groups | {"**All 20**": [*chain(*groups.values())]}).items():
        states, *times, faster = map(geometric_mean, zip(*rows, strict=True))
        least = ratio(min(row[-1] for row in rows)) if len(rows) > 1 else ""
        yield name, f"{states:,.0f}", *map(duration, times), ratio(faster), least


def _row(job, arguments, library, peer, theirs):
    ours, (whole, _) = warm(library), command(*arguments)
    seconds = theirs()
    return (
        job,
        duration(whole),
        duration(ours),
        f"{peer}: {duration(seconds)}",
        ratio(seconds / ours),
    )


def other_peers(random):
    yield "Job", "Command", "Library", "Peer", "Library is faster by"
    figure_3, figure_5, large_7k = (
        FIXTURES / f"{n}.toml" for n in ("figure3", "figure5", "large-7k")
    )
    small, medium = oneann.load(figure_3), oneann.load(large_7k)
    yield _row(
        "Compile `large-7k`",
        ["compile", large_7k],
        lambda: oneann.compile(medium),
        "automata-lib reverses and determinises",
        lambda: peers.automata_lib_reversal(medium),
    )
    yield _row(
        "Compile Figure 3",
        ["compile", figure_3],
        lambda: oneann.compile(small),
        "AALpy learns it",
        lambda: peers.aalpy_learning(oneann.compile(small)),
    )
    dfa = random_dfa(random, 10**6)
    copy = shuffled(random, dfa)
    yield _row(
        "Minimise a random DFA of 10⁶ states",
        ["compile", saved(dfa, "a.json")],
        lambda: oneann.compile(dfa),
        "OpenFst",
        lambda: peers.openfst_minimize(dfa),
    )
    yield _row(
        "Prove two such DFAs equivalent",
        ["equiv", FOLDER / "a.json", saved(copy, "b.json")],
        lambda: oneann.equivalent(dfa, copy),
        "OpenFst",
        lambda: peers.openfst_equivalent(dfa, copy),
    )
    text = f"(0|1)*{random.choice('01')}(0|1){{15}}"
    yield _row(
        "Pattern to a minimal DFA of 2¹⁶ states",
        ["compile", f"re:{text}"],
        lambda: oneann.compile(f"re:{text}"),
        "automata-lib",
        lambda: peers.automata_lib_pattern(text.replace("{15}", "{15,15}")),
    )
    word = "".join(random.choices("01", k=10**5))
    yield _row(
        "Run 10⁵ letters on Figure 5",
        ["run", figure_5, word],
        lambda: oneann.load(figure_5).accepts(word),
        "a `Fraction` loop",
        lambda: best(lambda: peers.fraction_loop(word), runs=1),
    )
    yield from _whole_processes(figure_3)
    yield from _saving()


def _whole_processes(figure_3):
    ours, idle = command("compile", figure_3, runs=7)
    theirs, _ = process(sys.executable, "-c", "import automata.fa.dfa", runs=7)
    peer = f"importing automata-lib: {duration(theirs)}"
    yield (
        "The whole process on Figure 3",
        duration(ours),
        "",
        peer,
        f"takes {ours / theirs:.2f}× its time",
    )
    seconds, peak = command("compile", FIXTURES / "large-2m.toml", "-o", FOLDER / "2m.json")
    dfa = oneann.load(FOLDER / "2m.json")
    job = "Peak memory of compiling and saving `large-2m`"
    yield (
        job,
        duration(seconds),
        "",
        "the process on Figure 3",
        f"{(peak - idle) / len(dfa):.0f} bytes a state more",
    )


def _saving():
    source = FIXTURES / "large-619k.toml"
    dfa, compiling = oneann.compile(source), warm(lambda: oneann.compile(source))
    for format_ in "json", "toml", "jff", "dot":
        path = FOLDER / f"saved.{format_}"
        saving = partial(oneann.save, dfa, path)
        replacing = warm(saving)
        ours = warm(saving, lambda path=path: path.unlink() or ())
        whole, _ = command("compile", source, "-o", path)
        yield (
            f"Save the DFA of `large-619k`, .{format_}",
            duration(whole),
            f"{duration(ours)}, or {duration(replacing)} over a file",
            f"compiling it: {duration(compiling)}",
            f"{ratio(compiling / ours)}, or {ratio(compiling / replacing)}",
        )
