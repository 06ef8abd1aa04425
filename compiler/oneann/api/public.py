"""Every public name."""

from oneann.api.building import build, construct
from oneann.api.certifying import CertificateError
from oneann.api.checking import Checked, check
from oneann.api.classifying import classify
from oneann.api.comparing import equivalent, subset
from oneann.api.compiling import compile, lower
from oneann.api.explaining import conditions, explain, state_intervals
from oneann.api.listing import count, growth, sample, words
from oneann.api.pattern_writing import to_pattern
from oneann.api.running import run
from oneann.api.showing import draw, latex
from oneann.api.sources import dumps, load, loads, pattern, save
from oneann.api.sweeping import sweep
from oneann.api.verifying import verify
from oneann.automata.growth import Growth
from oneann.automata.languages.cut_language import CutLanguage
from oneann.automata.languages.dfa import Dfa
from oneann.automata.languages.language import Language
from oneann.automata.languages.representation import Representation
from oneann.backend.analysis.classification import Classification
from oneann.backend.analysis.conditions import Conditions
from oneann.checker.proofs import NotRegularError
from oneann.frontend.torch_modules import from_torch
from oneann.machines.models.model import Model
from oneann.machines.networks.network import Network
from oneann.middle.expansions.expansions import Expansions, expand
from oneann.middle.expansions.spelling import expansion_value
from oneann.numbers.real import Real
from oneann.numbers.syntax import number
from oneann.render.descriptions import describe
from oneann.render.picture import Picture
from oneann.support.errors import InputError, LimitError, OneannError, UndecidedError
from oneann.support.limits import Limits
from oneann.support.progress import watching
from oneann.sweeps.results import Sweep
from oneann.verifier.spans import Bounds
from oneann.verifier.verdict import Verdict, Verdicts

__all__ = [
    "Bounds",
    "CertificateError",
    "Checked",
    "Classification",
    "Conditions",
    "CutLanguage",
    "Dfa",
    "Expansions",
    "Growth",
    "InputError",
    "Language",
    "LimitError",
    "Limits",
    "Model",
    "Network",
    "NotRegularError",
    "OneannError",
    "Picture",
    "Real",
    "Representation",
    "Sweep",
    "UndecidedError",
    "Verdict",
    "Verdicts",
    "build",
    "check",
    "classify",
    "compile",
    "conditions",
    "construct",
    "count",
    "describe",
    "draw",
    "dumps",
    "equivalent",
    "expand",
    "expansion_value",
    "explain",
    "from_torch",
    "growth",
    "latex",
    "load",
    "loads",
    "lower",
    "number",
    "pattern",
    "run",
    "sample",
    "save",
    "state_intervals",
    "subset",
    "sweep",
    "to_pattern",
    "verify",
    "watching",
    "words",
]
