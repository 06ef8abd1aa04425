"""How `verify`, `equiv` and `subset` report a verdict."""

from collections.abc import Mapping, Sequence

from oneann.cli.exit_codes import DONE, PROVEN_NO, UNDECIDED
from oneann.cli.reporting import Result
from oneann.machines.networks.trace import Trace
from oneann.machines.programs.signals import Signals
from oneann.render.run_tables import signals_json, signals_table, trace_json, trace_table
from oneann.support.errors import printable
from oneann.verifier.verdict import Verdict, Verdicts

_CODES = {True: DONE, False: PROVEN_NO, None: UNDECIDED}
_TITLES = {"a": "A on that word:", "b": "B on that word:", "run": "The signals after each letter:"}


def verdict_result(verdict: Verdict, traces: Mapping[str, Trace | Signals] | None) -> Result:
    """`traces` are runs on the witness, or None if they were not asked for."""

    def text() -> str:
        parts = [str(verdict)]
        for name, run in (traces or {}).items():
            table = trace_table(run) if isinstance(run, Trace) else signals_table(run)
            if isinstance(run, Signals) and name == "run" and not run.word:
                starts = ", ".join(f"{key} = {x:.6g}" for key, x in run.start.items())
                parts.append(f"\nThe state at the start: {printable(starts)}")
            else:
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

    return Result(
        text, data, _CODES[verdict.holds], verdict.reason if verdict.holds is None else ""
    )


def claims_result(found: Verdict | Verdicts, each: Sequence[Result]) -> Result:
    """From the result of each claim. The keys of a single claim stand at the top level too."""

    def data() -> dict[str, object]:
        claims = [result.data() for result in each]
        return (claims[0] if isinstance(found, Verdict) else found.as_json()) | {"claims": claims}

    if isinstance(found, Verdict):
        return each[0]._replace(data=data)
    undecided = sum(verdict.holds is None for verdict in found.claims)
    return Result(
        lambda: "\n".join(result.text() for result in each),
        data,
        _CODES[found.holds],
        f"{undecided:,} of {len(each):,} claims stayed undecided" * bool(undecided),
    )
