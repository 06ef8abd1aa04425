"""Patterns with small DFAs, patterns written from DFAs, and counting words."""

from statistics import geometric_mean
from string import ascii_lowercase

from automata.fa.gnfa import GNFA

import oneann
from inputs import FIXTURES, random_dfa
from timing import command, duration, ratio, warm


def _keywords(random, count, length):
    return ["".join(random.choices(ascii_lowercase, k=length)) for _ in range(count)]


def _compiling(text, alphabet):
    """With the reading of the pattern."""
    return warm(lambda: oneann.compile(oneann.pattern(text, alphabet)))


def small_dfas(random):
    yield "Pattern", "States", "Library", "A plain pattern with such a DFA", "Library"
    few = _keywords(random, 18, 3)
    for name, text, plain_name, plain, alphabet in [
        *((None, f".*1.{{0,{n}}}", None, f".*10{{0,{n}}}", "01") for n in (30, 300)),
        *((None, f".*0{{{n}}}", None, f"0{{{n}}}", "01") for n in (2000, 20000)),
        (
            "18 alternatives like `.*ant.*`",
            "|".join(f".*{word}.*" for word in few),
            "factored",
            f".*({'|'.join(few)}).*",
            ascii_lowercase,
        ),
        *(
            (f"{n:,} keywords in `.*(…).*`", f".*({words}).*", "alone", words, ascii_lowercase)
            for n in (2000, 20000)
            for words in ["|".join(_keywords(random, n, 8))]
        ),
    ]:
        yield (
            name or f"`{text}`",
            f"{len(oneann.compile(oneann.pattern(text, alphabet))):,}",
            duration(_compiling(text, alphabet)),
            plain_name or f"`{plain}`",
            duration(_compiling(plain, alphabet)),
        )
    for n in 30, 300:
        sides = [oneann.pattern(text, "01") for text in (f".*11.{{{n - 1}}}", f".*1.{{{n}}}")]
        seconds = warm(lambda sides=sides: bool(oneann.subset(*sides)))
        yield f"`.*11.{{{n - 1}}}` is inside `.*1.{{{n}}}`", f"2^{n + 1}", duration(seconds), "", ""


def written_patterns(random):
    yield "DFAs", "Characters", "automata-lib's", "Shorter by", "Library"
    names = "figure1", "figure3", "cantor_gap", "token_bucket", "sigma_delta"
    groups = {f"`{name}`": [oneann.compile(FIXTURES / f"{name}.toml")] for name in names}
    for states in 5, 10, 20:
        dfas = [oneann.compile(random_dfa(random, states)) for _ in range(20)]
        groups[f"random, of up to {states} states"] = [dfa for dfa in dfas if len(dfa) > 1]
    for name, dfas in groups.items():
        ours = geometric_mean(len(oneann.to_pattern(dfa)) for dfa in dfas)
        texts = (GNFA.from_dfa(dfa.to_automata()).to_regex() or "ε" for dfa in dfas)
        theirs = geometric_mean(map(len, texts))
        seconds = warm(lambda dfas=dfas: list(map(oneann.to_pattern, dfas))) / len(dfas)
        yield name, f"{ours:,.0f}", f"{theirs:,.0f}", ratio(theirs / ours), duration(seconds)


def counting(random):
    yield "Source", "Lengths", "Command", "Library"
    for name, length in ("figure3", 1000), ("figure3", 10000), ("figure5", 40), ("large-122k", 40):
        source = FIXTURES / f"{name}.toml"
        whole, _ = command("words", source, "--up-to", length, "--count")
        ours = warm(lambda source=source, length=length: oneann.count(source, length))
        yield f"`{name}`", f"0 to {length:,}", duration(whole), duration(ours)
