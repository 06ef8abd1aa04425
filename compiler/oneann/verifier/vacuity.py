"""The parts of a claim that never change, so that it may hold for another reason than was meant.

`never [alarm and x == 2]` holds of every alarm whose x is 0 or 1 (Beer et al. 2001 call such a
claim vacuous). Each part is put to the verifier as two claims of its own.
"""

import ast
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from oneann.frontend.claim_text import Claim
from oneann.machines.claims.question import Question
from oneann.machines.models.step_syntax import parsed
from oneann.support.errors import InputError, LimitError
from oneann.support.limits import Limits
from oneann.support.progress import Clock
from oneann.verifier.signal_claims import settle

_SHARE = 8
"""The parts together get this fraction of the steps that the claim might have taken."""
_SINGLE_STEPS = re.compile(r"(?:\s*+\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]\s*+(?:\||\Z))++")
"""A pattern such as `[a] | [b]`, which says no more than that its conditions are false."""


def vacuity_search(
    claim: Claim, ask: Callable[[Claim], Question], limits: Limits, clock: Clock
) -> Callable[[], dict[str, bool]]:
    """For a claim that holds. `ask` gives the question of another claim about the same runs.

    With no part to try, the search does not keep `ask`, nor so the program, alive.
    """
    parts = list(dict.fromkeys(_parts(claim)))
    return partial(_unchanging, parts, ask, limits, clock) if parts else dict


def _unchanging(
    parts: list[str], ask: Callable[[Claim], Question], limits: Limits, clock: Clock
) -> dict[str, bool]:
    """The parts that are proved to have one truth value at every step, each with that value."""
    steps = 1 + limits.max_steps // (_SHARE * 2 * len(parts))
    share, found = replace(limits, max_steps=steps, timeout=None), {}
    with suppress(LimitError), clock.running():
        for part in parts:
            for value, condition in (False, part), (True, f"not ({part})"):
                # Out of its place, a part may be refused: `n > 0 and s/n > 1` guards a division.
                with suppress(InputError, LimitError):
                    never = Claim(f"[{condition}]", None)
                    if settle(str(never), ask(never), share).holds:
                        found[part] = value
                        break
    return found


def _parts(claim: Claim) -> Iterator[str]:
    """The claim's comparisons and bits, but for those whose value it gives, as `a and b` does."""
    said = None
    if claim.option == "always" or _SINGLE_STEPS.fullmatch(str(claim.text)):
        said = claim.option == "always"
    trees = [parsed(text) for text, _ in claim.conditions]
    found = [
        (" ".join(text.spelling(atom).split()), is_said)
        for text in trees
        if isinstance(text.tree, ast.Expression)
        for atom, is_said in _atoms(text.tree.body, said)
    ]
    # One that stands alone, as in `[alarm]{9}`, has no other part to make idle.
    return (text for text, is_said in found if not is_said and len(found) > 1)


def _atoms(condition: ast.expr, said: bool | None) -> Iterator[tuple[ast.expr, bool]]:
    """What `and`, `or` and `not` join, and whether the claim gives each one's value outright.

    `said` is the value that the claim gives the whole condition, if any.
    """
    pending = [(condition, said)]
    while pending:
        node, value = pending.pop()
        match node:
            case ast.UnaryOp(op=ast.Not()):
                pending.append((node.operand, None if value is None else not value))
            case ast.BoolOp():
                each = value if value == isinstance(node.op, ast.And) else None
                pending += ((operand, each) for operand in reversed(node.values))
            case _:
                yield node, value is not None
