"""A step program as the acceptor of a language: its inputs seen as one alphabet."""

from collections import defaultdict
from dataclasses import replace
from itertools import product

from oneann.automata.languages.letters import Alphabet
from oneann.machines.programs.program import Input, Letter, Lookup, Node, Program, Range


def every_letter(program: Program) -> list[Letter]:
    """Of a program with no real input. The last input varies fastest."""
    return list(product(*(range(len(each.domain)) for each in program.inputs)))


def first_letter(program: Program) -> Letter:
    """With each input at its first level, or at the low end of its range."""
    return tuple(domain.low if isinstance(domain, Range) else 0 for _, domain in program.inputs)


def over_alphabet(program: Program, alphabet: Alphabet) -> Program:
    """The same program with one input, whose levels are these letters: its own, in any order."""
    if [each.domain for each in program.inputs] == [alphabet]:
        return program
    own = {program.spelt(letter): letter for letter in every_letter(program)}
    letters_with: dict[tuple[int, object], list[int]] = defaultdict(list)
    for position, letter in enumerate(alphabet):
        for input_and_level in enumerate(own[letter]):
            letters_with[input_and_level].append(position)

    def relettered(node: Node) -> Node:
        if not isinstance(node, Lookup):
            return node
        entries = node.table.items()
        return Lookup(0, {x: value for at, value in entries for x in letters_with[node.input, at]})

    nodes = tuple(map(relettered, program.nodes))
    return replace(program, inputs=(Input("letter", alphabet),), nodes=nodes)
