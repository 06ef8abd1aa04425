"""A certificate that has passed its check, as a LaTeX article that a referee can read."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.letters import Alphabet
from oneann.backend.analysis.prefixes import Inequivalent
from oneann.checker import certificate as file
from oneann.checker.proof_json import read_proof
from oneann.checker.proofs import Proof
from oneann.checker.statement import Statement
from oneann.checker.written_sources import read_source
from oneann.frontend.documents import Document
from oneann.machines.programs.alphabets import every_letter
from oneann.numbers.real import Real
from oneann.numbers.syntax import number, read_interval
from oneann.render.automaton_tables import MOST_COLUMNS, write_dfa_table
from oneann.render.claim_automata import Automata
from oneann.render.evidence_proofs import write_evidence, write_lowered
from oneann.render.no_dfa_proofs import write_prefixes, write_refutation
from oneann.render.proof_page import Page
from oneann.render.regularity_proofs import write_regularity

_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2.5cm]{geometry}
\usepackage{amsmath,amssymb,array,longtable,tikz}
\parindent=0pt \parskip=1ex \emergencystretch=5em
\renewcommand{\arraystretch}{1.4} \delimiterfactor=700 % so that rows of fractions do not meet
\newcolumntype{P}[1]{>{\raggedright\arraybackslash}p{#1\textwidth}}
\setcounter{LTchunksize}{200} % so that one run aligns the columns
\begin{document}"""


def proof_document(
    certificate: file.Certificate, statement: Statement, prefixes: Inequivalent | None
) -> str:
    """Raises InputError if it is too long to print."""
    evidence, is_about_signals = certificate.evidence, isinstance(statement.claim, file.SignalClaim)
    alphabet = None if is_about_signals else statement.sources[0].alphabet
    page = Page(alphabet, _numbers_in([evidence, *(each.evidence for each in certificate.lemmas)]))
    claim = statement.in_words(evidence if isinstance(evidence, file.Witness) else None)
    page.section("Claim", page.typed(claim[0].upper() + claim[1:] + "."))
    is_comparison = isinstance(statement.claim, file.Equivalence | file.Inclusion)
    names = "AB" if is_comparison else ("The source", "The DFA")
    for name, document in zip(names, certificate.sources, strict=False):
        page.add(rf"\subsection*{{{name}}}")
        _source(page, document)
    automata = Automata(page, statement, certificate.lemmas)
    for position, lemma in enumerate(certificate.lemmas, 1):
        source, *path = lemma.part
        part = "".join(f"operand {i + 1} of " for i in path[::-1])
        part += "AB"[source] if is_comparison else "the source"
        language = "the reversal of " * lemma.reversed + f"the language of {part}"
        page.section(f"Lemma {position}", f"This DFA accepts {language}.")
        _source(page, lemma.dfa)
        automata.write_for_lemma(lemma)
        write_evidence(page, lemma.evidence, tuple(lemma.dfa["alphabet"]))
    page.section("Proof")
    automata.write_for_claim(evidence)
    if isinstance(evidence, file.Argument):
        proof = read_proof(evidence.proof, statement.sources[0].alphabet)
        if evidence.proof.get("reversed"):
            page.add("We speak of the reversed language, which is in the same classes as this one.")
        automaton = write_lowered(page, evidence, statement.sources[0].alphabet, "the language")
        if isinstance(proof, Proof):
            write_refutation(page, automaton, proof)
        else:
            write_regularity(page, proof)
    elif isinstance(evidence, file.Direct) and isinstance(statement.claim, file.Classified):
        page.add(_REGULAR_BY_CONSTRUCTION)
    else:
        write_evidence(page, evidence, alphabet or _letters(statement, evidence))
    if isinstance(statement.claim, file.MinimalDfa):
        page.step(
            "The DFA is minimal",
            "Every state is reachable, and partition refinement merges no two.",
        )
    if prefixes:
        write_prefixes(page, statement.sources[0], prefixes)
    if any("the paper" in part for part in page.parts):
        page.add(_PAPER)
    named = [f"${name} = {value}$" for name, value in page.number.equations()]
    named += filter(None, ["\n".join(page.number.definitions())])
    if named:
        page.section("Numbers", *named)
    return "\n\n".join([_PREAMBLE, *page.parts, "\\end{document}\n"])


_PAPER = r"The paper is J.~\v{S}\'ima, Subrecursive Neural Networks, \emph{Neural Networks} (2019)."
_REGULAR_BY_CONSTRUCTION = (
    "Finite automata, networks of binary neurons and the DFAs of any lemmas above accept regular "
    r"languages. So does a network whose weights lie in $\mathbb{Q}(\beta)$, if its self-loop has "
    r"the weight $1/\beta$ for a Pisot number $|\beta|$ (Corollary 1 of the paper). The source is "
    "one of these, or is built from them by operations that keep regularity."
)


def _numbers_in(evidence: Sequence[file.Evidence]) -> Iterator[Real]:
    """Those whose roots deserve a name."""
    for each in evidence:
        if isinstance(each, file.OnRegister):
            pieces = (piece for row in each.automaton for step in row for piece in step)
            for guard, slope, offset in dict.fromkeys((g, w, b) for g, _, _, w, b in pieces):
                yield from (number(slope), number(offset), read_interval(guard).lower.point)


def _letters(statement: Statement, evidence: file.Evidence) -> Alphabet:
    program = statement.system.program
    is_lowered = isinstance(evidence, file.OnRegister)
    return tuple(map(program.spelt, every_letter(program))) if is_lowered else ()


def _source(page: Page, document: Document) -> None:
    dfa = read_source(document) if document["kind"] == "dfa" else None
    if isinstance(dfa, Dfa) and len(dfa.alphabet) <= MOST_COLUMNS:
        write_dfa_table(page, dfa)
    else:
        page.listing([line for key, value in document.items() for line in _entry(key, value)])


def _entry(key: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict) and "." not in key:
        for name, inner in value.items():
            yield from _entry(f"{key}.{name}", inner)
    elif isinstance(value, str) and "\n" in value:
        yield f"{key} ="
        yield from (f"    {line}" for line in value.splitlines())
    elif key != "format":
        yield f"{key} = {json.dumps(value, ensure_ascii=False)}"
