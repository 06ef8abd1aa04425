"""How `verify`, `equiv` and `subset` report a verdict."""

from collections.abc import Mapping

from oneann.cli.exit_codes import DONE, PROVEN_NO, UNDECIDED
from oneann.cli.options import Result
from oneann.machines.networks.trace import Trace
from oneann.machines.programs.signals import Signals
from oneann.render.tables import signals_json, signals_table, trace_json, trace_table
from oneann.verifier.verdict import Verdict

_TITLES = {"a": "A on that word:", "b": "B on that word:", "run": "The signals after each letter:"}


def verdict_result(verdict: Verdict, traces: Mapping[str, Trace | Signals] | None) -> Result:
    """`traces` are runs on the witness, or None if they were not asked for."""

    def text() -> str:
        parts = [str(verdict)]
        for name, run in (traces or {}).items():
            table = trace_table(run) if isinstance(run, Trace) else signals_table(run)
            parts.append(f"\n{_TITLES[name]}\n{table}")
        return "\n".join(parts)

    def data() -> dict[str, object]:
        if traces is None:
            return verdict.as_json()
        runs = {
            name: trace_json(run) if isinstance(run, Trace) else signals_json(run)
            for name, run in traces.items()
        }
        return verdict.as_json() | {"traces": runs}

    code = {True: DONE, False: PROVEN_NO, None: UNDECIDED}[verdict.holds]
    return Result(text, data, code, verdict.reason if verdict.holds is None else "")
