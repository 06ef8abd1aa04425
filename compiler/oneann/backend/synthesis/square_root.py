"""A DFA with m states and q letters in O(√(m·q)) neurons and four steps.

Theorem 5 relies on such a network (Horne and Hush 1996, after Lupanov). A state is a binary code,
split into a *column*, its low bits, and the rest. A *row* is a letter and that rest. The bits of
the next state are cut into chunks, and for each chunk each row sorts its columns by the chunk's
value. The steps are:

1. one neuron a row;
2. for each rank j, whether the column is at least, and at most, the row's j-th column, so that
   the column's rank is linear in this layer;
3. for each value v, whether the rank is past those with a smaller value;
4. each bit, as a telescoping sum of step 3. Accepting states have the highest codes, so the
   output is a threshold of step 3 too.

With 2^k columns there are m·q/2^k rows, and a chunk of up to k bits takes under 3·2^k neurons. A
few chunks cover the code, so 2^k near √(m·q) balances the two. Every k and every number of
chunks is tried.

The table is in the weights from each row: its j-th column in step 2, and in step 3 the number of
its columns with a value below v. One neuron of each pair in step 2 always fires, and both fire only
where j is the rank. Step 3 is the chunk's value in unary.

For example, let a row send the columns 0, 1, 2, 3 to the values 2, 0, 3, 0. Sorted, the columns
are 1, 3, 0, 2, so column 0 has rank 2. The numbers of values below 1, 2 and 3 are 2, 2 and 3, so
"at least 1" and "at least 2" fire, and the chunk is 2.
"""

from itertools import accumulate, product

import numpy as np

from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.letters import Alphabet
from oneann.backend.synthesis.circuit import OUTPUT, Circuit, CircuitPlan, conjunction, input_of
from oneann.machines.networks.wiring import BIAS
from oneann.support.errors import too_large
from oneann.support.kernels import Array
from oneann.support.limits import MAX_WEIGHTS


def cheapest_shape(states: int, letters: int) -> tuple[int, int, list[int]]:
    """The number of neurons, the bits of a column, and the bits of each chunk."""
    bits = max(1, (states - 1).bit_length())
    shapes = []
    for low in range(1, bits + 1):
        rows = 0 if low == bits else letters * -(-states >> low)
        for count in range(1, bits + 1):
            chunks = [(bits + i) // count for i in range(count)]
            layers = sum(2 * (2**low - 1) + 2**size - 1 for size in chunks)
            shapes.append((rows + layers + bits + 1, low, chunks))
    return min(shapes)


def by_square_root(dfa: Dfa) -> CircuitPlan:
    neurons, low, chunks = cheapest_shape(len(dfa), len(dfa.alphabet))
    return CircuitPlan(neurons, lambda: _circuit(dfa, low, chunks))


def _circuit(dfa: Dfa, low: int, chunks: list[int]) -> Circuit:
    if dfa.transitions.size * len(chunks) * 2 > MAX_WEIGHTS:  # those of step 2 alone
        raise too_large("the number of weights", MAX_WEIGHTS)
    order = np.argsort(dfa.is_final, kind="stable")
    codes = np.argsort(order)
    bits, groups = sum(chunks), -(-len(dfa) >> low)
    targets = np.zeros((len(dfa.alphabet), groups << low), np.int64)
    targets[:, : len(dfa)] = codes[dfa.transitions[order]].T
    circuit = Circuit()
    rows = _add_rows(circuit, dfa.alphabet, groups, range(low, bits))
    code: dict[str, int] = {}  # weights whose sum is the next state's code
    for chunk, (size, shift) in enumerate(zip(chunks, accumulate(chunks, initial=0), strict=False)):
        values = targets.reshape(-1, 1 << low) >> shift & (1 << size) - 1
        levels = _add_levels(circuit, f"chunk{chunk}", rows, values, 1 << size, low)
        code |= dict.fromkeys(levels, 1 << shift)
        for b in range(size):
            changes = {name: (v >> b & 1) - (v - 1 >> b & 1) for v, name in enumerate(levels, 1)}
            starts_on = bool(codes[dfa.start] >> shift + b & 1)
            circuit.add(f"bit{shift + b}", 3, {BIAS: -1, **changes}, starts_on)
    rejecting = len(dfa) - int(dfa.is_final.sum())
    circuit.add(OUTPUT, 3, {BIAS: -rejecting, **code}, dfa.is_accepting(dfa.start))
    return circuit


def _add_rows(circuit: Circuit, alphabet: Alphabet, groups: int, high_bits: range) -> list[str]:
    """Step 1. If the column is the whole code, the inputs are the rows."""
    if not high_bits:
        return list(map(input_of, alphabet))
    rows = []
    for letter, group in product(alphabet, range(groups)):
        wanted = {f"bit{bit}": bool(group >> i & 1) for i, bit in enumerate(high_bits)}
        rows.append(name := f"row{group}_{letter}")
        circuit.add(name, 0, conjunction({input_of(letter): True, **wanted}))
    return rows


def _add_levels(
    circuit: Circuit, chunk: str, rows: list[str], values: Array, count: int, low: int
) -> list[str]:
    """Steps 2 and 3. Returns the neurons that say that the chunk is at least 1, 2, and so on."""
    sorted_columns = np.argsort(values, axis=1, kind="stable")
    rank = {BIAS: 0}  # one of each two tests fires, and both do only where j is the column's rank
    for j in range(1, 1 << low):
        for suffix, sign in ("ge", 1), ("le", -1):
            column = {f"bit{b}": sign << b for b in range(low)}
            pivot = dict(zip(rows, (-sign * sorted_columns[:, j]).tolist(), strict=True))
            circuit.add(f"{chunk}_rank{j}_{suffix}", 1, column | pivot)
            rank[f"{chunk}_rank{j}_{suffix}"] = j
        rank[BIAS] -= j
    levels = [f"{chunk}_atleast{value}" for value in range(1, count)]
    for value, name in enumerate(levels, 1):
        smaller = (-(values < value).sum(axis=1)).tolist()
        circuit.add(name, 2, rank | dict(zip(rows, smaller, strict=True)))
    return levels
