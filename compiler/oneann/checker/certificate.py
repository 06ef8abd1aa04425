"""A certificate: the sources, a claim about them, and the evidence. certificates.md has the
format, which these records define."""

from typing import Annotated, Any, Literal

import msgspec

from oneann.frontend.documents import Document, write_json

FORMAT = 3
"""Format 2 adds holes, and 3 affine forms and a change of variables. A file has the least that it
needs."""

Index = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
NO_STATE = -1


class _Record(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    pass


class _Tagged(_Record, tag_field="kind"):
    pass


class MinimalDfa(_Tagged, tag="minimal DFA"):
    """The second source is a DFA for the first, and none has fewer states."""


class Classified(_Tagged, tag="classify"):
    verdict: Literal["regular", "not regular", "not context-free"]


class Equivalence(_Tagged, tag="equiv"):
    holds: bool


class Inclusion(_Tagged, tag="subset"):
    holds: bool


class SignalClaim(_Tagged, tag="verify"):
    holds: bool
    never: str | None = None
    always: str | None = None
    constants: dict[str, str | tuple[str, str]] = {}
    """Those that only the claim uses: a number, or the ends of a range."""
    assume: list[str] = []
    """Conditions that every step of a run meets, beside a model's own."""
    start: bool = False
    """Whether `always` speaks of the start too. A refutation has it if the start breaks it."""


class Witness(_Tagged, tag="witness"):
    word: list[str]
    constants: dict[str, str] = {}


class Direct(_Tagged, tag="direct"):
    """There is nothing to find: the sources and the lemmas show it."""


class Invariant(_Record):
    """Boxes that hold every reachable state of a step program and its monitor."""

    variables: list[str]
    fineness: Annotated[int, msgspec.Meta(ge=1, le=2**24)]
    """How finely the letters are grouped. Any grouping is sound."""
    boxes: list[tuple[Index, list[str]]]
    """A state of the monitor, and an interval for each variable."""
    holes: list[tuple[Index, list[str]]] = []
    """The position of a box, and the intervals of a part that is cut out of it."""


class OnForms(_Tagged, kw_only=True):
    """Evidence that speaks of other forms of the sources, which are named by position."""

    as_dfas: list[Index] = []
    as_registers: list[Index] = []
    ranges: list[list[Invariant]] = []
    """For each model that is lowered, in turn, invariants that bound its variables."""


class NewVariable(_Record):
    name: str
    weights: list[str]
    """It is the sum of the program's variables, by position, with these weights."""
    is_fixed: bool = False
    """Whether it keeps its start value, and so has no interval in a box."""


class OnProgram(OnForms, kw_only=True):
    """Evidence about a step program and its monitor."""

    variables: list[NewVariable] | None = None
    """With these, it speaks of the program that `changed` gives."""


class Boxes(OnProgram, tag="boxes"):
    invariant: Invariant
    differences: bool = False
    """For `verify`: its variables are those of `with_saved_differences`."""


class Layout(_Record):
    """What affine evidence speaks of, by name. All of it is checked, or sound whatever it says."""

    changing: list[str]
    """The variables, in the order of every vector."""
    parameters: list[str] = []
    """Variables that never change."""
    ranged: list[str] = []
    """Inputs that are taken as their whole range."""
    apart: list[str] = []
    """Inputs whose levels are each followed alone."""
    relaxed: bool = False
    """Whether comparisons are enclosed as other nonlinear operations are, and make no branches."""


Split = tuple[Index, Index, float]
"""A piece, a variable and a value. A box is piece 0. The part of the piece below the value keeps
its number, and the other part gets the next one."""


class StoredSet(_Record):
    """The states x + Σ ε·column, for x in a box and each ε in [−1, 1], at a state of the monitor.

    The columns are the parameters', and then the ranged inputs' from the latest step back. A
    parameter's ε is its place in its range. Each float is that binary64 number, exactly.
    """

    state: Index
    low: list[float]
    high: list[float]
    columns: list[list[float]] = []
    splits: list[Split] = []


class Part(_Record):
    """Every run from some starts, or from a set, lies in a set within about `depth` steps."""

    depth: Annotated[int, msgspec.Meta(ge=0, le=2**12)]
    sets: list[StoredSet]


class AffineSets(OnProgram, tag="affine sets"):
    layout: Layout
    parts: list[Part]
    splits: list[Split] = []
    """Of the box of starts, over the variables and then the parameters. Each piece has a part."""


class ImpulseResponse(OnProgram, tag="impulse response"):
    layout: Layout
    steps: Annotated[int, msgspec.Meta(ge=1, le=2**25)]


class Antichains(OnForms, tag="antichains"):
    backwards: list[bool]
    pairs: list[list[tuple[Index, list[Index]]]]
    """Both have an entry for A in B, and for an equivalence another for B in A."""


class StatePairs(OnForms, tag="state pairs"):
    words: list[tuple[Index, Index]]
    """Word 0 is empty, and word i + 1 is an earlier word and the position of a letter."""


WrittenPiece = tuple[str, Index, bool, str, str]
"""The guard, the target, the output, the slope and the offset."""


class OnRegister(OnForms, kw_only=True):
    automaton: list[list[list[WrittenPiece]]]
    """By control state and letter."""


class Argument(OnRegister, tag="argument"):
    proof: dict[str, Any]
    """As `proof_json` reads it."""


class Partition(_Record):
    """Columns with an entry for each cell. A cell runs up to the next of its control state."""

    controls: list[Index]
    basis: list[str]
    numerators: list[list[int]]
    denominators: list[Annotated[int, msgspec.Meta(ge=1)]]
    """Cell i starts at Σ numerators[j][i]·basis[j] / denominators[i]."""
    is_open: list[Literal[0, 1]]
    """Whether that point itself belongs to the cell before."""
    labels: list[Annotated[int, msgspec.Meta(ge=NO_STATE, lt=2**31)]]
    """A state of a DFA, or NO_STATE where the values never occur."""


class Cells(OnRegister, tag="cells"):
    """The automaton is that of the first source, and the labels are states of the second."""

    cells: Partition
    exact_values: dict[str, Any] | None = None
    """With these, the guards that are single points have become control."""


class SafeCells(OnRegister, tag="safe cells"):
    """The automaton accepts every word that breaks the claim. The labels are 0 or NO_STATE."""

    cells: Partition
    ratio: str | None = None
    """Between two registers that move in step."""


Evidence = (
    Witness
    | Direct
    | Boxes
    | AffineSets
    | ImpulseResponse
    | Antichains
    | StatePairs
    | Argument
    | Cells
    | SafeCells
)


class Lemma(_Record):
    """That a part of a source, or its reversal, has this DFA."""

    part: list[Index]
    """The position of the source, then of an operand at each level down."""
    dfa: Document
    evidence: Evidence
    reversed: bool = False


class Certificate(_Record, kw_only=True):
    kind: Literal["certificate"] = "certificate"
    format: int = FORMAT
    claim: MinimalDfa | Classified | Equivalence | Inclusion | SignalClaim
    sources: list[Document]
    lemmas: list[Lemma] = []
    evidence: Evidence


def write_certificate(certificate: Certificate) -> bytes:
    evidence = [certificate.evidence, *(lemma.evidence for lemma in certificate.lemmas)]
    claim = certificate.claim
    least = 3 if isinstance(claim, SignalClaim) and (claim.assume or claim.start) else 1
    version = max(least, *map(_format, evidence))
    return write_json(msgspec.structs.asdict(certificate) | {"format": version})


def _format(evidence: Evidence) -> int:
    if not isinstance(evidence, Boxes):
        return 3 if isinstance(evidence, OnProgram) else 1
    return 3 if evidence.variables is not None else 2 if evidence.invariant.holes else 1
