"""Variables in which a stable linear step is well conditioned.

The state of a high-order filter in direct form is a few long numbers that nearly cancel, and floats
lose them. If W = Σ (C·Aᵏ)ᵀ(C·Aᵏ) is RᵀR, then in z = R·x neither the step nor the output magnifies
an error (the output-normal form; Moore 1981). R is only a guess, since the change itself is exact.
"""

from flint import arb_mat, fmpq, fmpq_mat

from oneann.machines.claims.fewer_variables import Changed, Linearised, Row, in_variables
from oneann.machines.programs.program import Range
from oneann.numbers.balls import precision

_BITS, _KEPT_BITS = 1024, 256
"""Sixteen poles at 0.999 cancel some 160 bits."""
_DOUBLINGS = 24


def balanced(linear: Linearised) -> Changed | None:
    """The wanted nodes depend on every variable. None if the step does not seem to be stable."""
    program, wanted = linear.program, [linear.forms[i] for i in linear.wanted]
    if any(isinstance(program.variables[v].start, Range) for v in linear.variables):
        return None
    compared = (linear.forms[j] for i in linear.read_by(wanted) for j in program.nodes[i].operands)
    outputs = linear.matrix([linear.row(form) for form in (*wanted, *compared)])
    with precision(_BITS):
        step, gramian = arb_mat(linear.step), arb_mat(outputs.transpose() * outputs)
        for _ in range(_DOUBLINGS):
            gramian, step = (gramian + step.transpose() * gramian * step).mid(), (step * step).mid()
        if not all(abs(entry) < 1e-9 for entry in step.entries()):
            return None
        rows: list[Row] = []
        for i in range(size := gramian.nrows()):  # Cholesky's elimination, with 1 on the diagonal
            if not gramian[i, i] > 0:
                return None
            row = arb_mat([[gramian[i, j] / gramian[i, i] for j in range(size)]]).mid()
            gramian = (gramian - row.transpose() * row * gramian[i, i]).mid()
            scaled = ((x * 2**_KEPT_BITS).mid().floor().unique_fmpz() for x in row.entries())
            rows.append(
                [fmpq(x, 2**_KEPT_BITS) if j >= i else fmpq() for j, x in enumerate(scaled)]
            )
    return in_variables(linear, rows, []) if fmpq_mat(rows).det() else None
