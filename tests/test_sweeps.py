import csv
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from fractions import Fraction
from multiprocessing import get_context

import psutil
import pytest

import oneann
from oneann import InputError, LimitError, Limits, number, sweep
from oneann.numbers.printing import spelt
from oneann.sweeps.axes import between, read_axes
from oneann.sweeps.journal import Journal
from oneann.sweeps.pools import Pool, pool
from oneann.sweeps.results import Answer
from oneann.sweeps.survey import Survey

PLANE = """
output = "out"
analog = "y"
schedule = [["cut"], ["out", "y"]]
active = ["out"]
inputs = { 0 = "x0", 1 = "x1" }
constants = { w = "1/2", c = "1/2" }

[weights]
cut = { bias = "-c", y = 1 }
out = { cut = -1 }
y = { x1 = "2/3", y = "w" }
"""
ALARM = '''
output = "alarm"
step = """
average = leak*average + (1 - leak)*x
alarm = average >= (0.3 if alarm else 0.7)
"""
inputs = { x = [0, 1] }
state = { average = 0, alarm = false }
constants = { leak = "7/8" }
'''
GRID = {"w": "0.2,1/3,0.5,0.7", "c": "0.1:0.9:3"}


@pytest.fixture
def plane(tmp_path):
    (path := tmp_path / "plane.toml").write_text(PLANE)
    return path


@pytest.fixture
def alarm(tmp_path):
    (path := tmp_path / "alarm.toml").write_text(ALARM)
    return path


@pytest.fixture(scope="module")
def shared():
    """One warm process serves most of the tests."""
    with ThreadPoolExecutor(1) as executor:
        yield {"executor": executor, "jobs": 1}


class Counting(ThreadPoolExecutor):
    """Notes the points that it is given, and passes them on."""

    def __init__(self, shared):
        self.inner, self.points = shared["executor"], set()

    def submit(self, task, batch):
        self.points |= set(batch.points)
        return self.inner.submit(task, batch)


def table(path):
    with open(path, newline="", encoding="utf-8") as file:
        return [
            {k: v if k == "reason" else v and v.removeprefix("'") for k, v in row.items()}
            for row in csv.DictReader(file)
        ]


def command(*arguments, **options):
    return subprocess.Popen([sys.executable, "-m", "oneann", *map(str, arguments)], **options)


def wait_for_rows(path, process):
    while not path.exists():
        assert process.poll() is None
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("3, 1/2, 0.5, -0.25", ["-0.25", "0.5", "3"]),
        ("-1..2", ["-1", "0", "1", "2"]),
        ("0:1:4", ["0", "1/3", "2/3", "1"]),
        ("1:0:3", ["0", "0.5", "1"]),
        ("1..2,100", ["1", "2", "100"]),
        ("root(x^2-2, 1.4),1", ["1", "sqrt(2)"]),
    ],
)
def test_values_are_exact(text, values):
    assert list(map(spelt, read_axes({"a": text})["a"])) == values


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("classify --vary w=0:1:0.1", "COUNT is the number of values"),
        ("classify --vary w=0.1..0.9", "needs whole numbers"),
        ("classify --vary w=1..10^12", "past the limit of 250,000"),
        ("classify --vary w=0:1:501 --vary c=0:1:500", "past the limit of 250,000"),
        ("classify --vary w", "write NAME=VALUES"),
        ("classify --vary w=1 --vary w=2", "twice"),
        ("classify --vary ww=1,2", '"ww"'),
        ("classify --vary w=1 --set w=2", "both set and varied"),
        ("classify --vary w=1 --vary c=1 --tolerance 0.1", "one constant"),
        ("classify --vary w=1 --always out", "only verify"),
        ("classify --vary w=1 --jobs 0", "jobs must be"),
        ("verify --vary w=1", "--never or --always"),
        ("verify --vary w=0.1,0.2 --always outt", '"outt"'),
        ("equiv --vary w=1", "2 sources"),
    ],
)
def test_a_wrong_question_is_refused_and_writes_nothing(arguments, message, cli, plane):
    name, *options = arguments.split()
    outcome = cli("sweep", name, plane, *options, "-o", rows := plane.with_suffix(".csv"))
    assert (outcome.code, rows.exists()) == (2, False)
    assert message in outcome.err


def test_rows_are_what_the_library_gives_for_the_edited_file(plane, cli):
    rows, picture = plane.with_suffix(".csv"), plane.with_suffix(".svg")
    varied = [f"--vary={name}={values}" for name, values in GRID.items()]
    outcome = cli("sweep", "classify", plane, *varied, "-o", rows, "--picture", picture, "--json")
    assert outcome.code == 0
    assert list(table(rows)[0])[:5] == ["w", "c", "answer", "states", "witness_length"]
    assert {row["answer"] for row in table(rows)} == {"true", "false"}
    for row, printed in zip(table(rows), outcome.json["rows"], strict=True):
        edited = PLANE.replace('"-c"', f'"-{row["c"]}"').replace('"w"', f'"{row["w"]}"')
        found = oneann.classify(oneann.loads(edited))
        assert (printed["answer"], printed["states"]) == (found.regular, found.states)
        assert (row["answer"], row["states"]) == (
            str(found.regular).lower(),
            str(found.states or ""),
        )
    assert ">not regular<" in picture.read_text()


def test_the_tightest_count(alarm, shared):
    # From just below 1, the average stays at 0.3 or more for 9 quiet steps.
    assert Fraction(7, 8) ** 9 > Fraction(3, 10) > Fraction(7, 8) ** 10
    claim = {"never": "[alarm and x == 0]{N}", **shared}
    found = sweep("verify", alarm, vary={"N": "1,200"}, tolerance=1, **claim)
    assert str(found) == "N = 4 points from 1 to 9: fails; 6 points from 10 to 200: holds"
    assert all((row.witness_length is None) == row.answer for row in found.rows)


def test_a_boundary_is_bisected_to_the_tolerance(plane, shared):
    # The word 1 leaves y = 2/3, so 10 is accepted exactly if c > 2/3.
    found = sweep("subset", "re:10", plane, vary={"c": [0, 1]}, tolerance="1e-6", **shared)
    below, above = found.runs
    assert (below.verdict, above.verdict) == ("fails", "holds")
    assert below.last <= number("2/3") < above.first <= below.last + number("1e-6")
    assert {row.witness_length for row in below.rows} == {2}


def test_the_middle_of_two_integers_is_an_integer():
    for low in range(-12, 12):
        for high in range(low + 2, 40):
            assert between(number(low), number(high)) in range(low + 1, high)


def test_values_in_memory_are_swept_as_their_files_are(alarm, shared):
    vary = {"leak": [Fraction(1, 4), "1/2"]}
    rows = sweep("compile", oneann.load(alarm), vary=vary, **shared).rows
    sizes = [len(oneann.compile(oneann.load(alarm, constants={"leak": x}))) for x in vary["leak"]]
    assert [row.states for row in rows] == sizes


def test_a_bad_point_is_a_row_and_text_stays_text(tmp_path, monkeypatch, shared):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "=1+1.toml").write_text(PLANE.replace('y = "w"', 'y = "1/w"'))
    found = sweep("compile", "=1+1.toml", vary={"w": "0,2"}, csv="rows.csv", **shared)
    assert [row.verdict for row in found.rows] == ["error", "regular"]
    assert table("rows.csv")[0]["reason"] == "'" + found.rows[0].reason
    assert found.rows[0].reason.startswith("=1+1.toml")


def unruly(point):
    match point:
        case ("2",):
            os.kill(os.getpid(), signal.SIGKILL)
        case ("4",):
            sum(range(10**18))  # holds the interpreter, as compiled code does
        case ("6",):
            raise KeyError("a bug")
    return Answer("holds")


def test_a_crash_or_a_hang_costs_one_row():
    with pool(None, 1) as workers:
        found = Survey(unruly, 0.5, workers, None).sweep(read_axes({"n": "1..20"}), None)
    assert {int(r.constants["n"]): r.reason for r in found.rows if not r.answer} == {
        2: "its process crashed, with signal 9",
        4: "it hung, and was ended after 0.5 seconds",
        6: "internal error: KeyError('a bug'); please report it",
    }
    assert len(found.rows) == 20


def test_the_time_limit_is_for_each_point(plane, shared):
    found = sweep("compile", plane, vary={"w": "0.6,0.7"}, limits=Limits(timeout=1e-9), **shared)
    assert [row.verdict for row in found.rows] == ["unknown"] * 2
    assert "--timeout" in found.rows[1].reason


def test_only_what_is_missing_is_asked_again(plane, shared):
    rows = plane.with_suffix(".csv")
    whole = sweep("classify", plane, vary=GRID, csv=rows, **shared)
    saved = rows.read_bytes()
    rows.write_bytes(b"\n".join(saved.split(b"\n")[:-2])[:-30])  # a row is lost, and one is cut
    counting = Counting(shared)
    assert sweep("classify", plane, vary=GRID, csv=rows, executor=counting) == whole
    assert (counting.points, rows.read_bytes()) == ({("0.7", "0.5"), ("0.7", "0.9")}, saved)
    # A spreadsheet's way to save it is read, and rows outside the grid are kept.
    rows.write_bytes(b"\xef\xbb\xbf" + saved.replace(b"true", b"TRUE").replace(b"\n", b"\r\n"))
    other = sweep("classify", plane, vary={"w": "0.2,0.8", "c": "0.5"}, csv=rows, executor=counting)
    assert (len(other.rows), len(counting.points)) == (2, 3)
    assert rows.read_bytes().startswith(saved)


def test_other_limits_reopen_only_the_unknown_rows(plane, shared):
    options = {"vary": {"w": "0.5", "c": "1/7,2"}, "csv": plane.with_suffix(".csv")}
    low = sweep("compile", plane, limits=Limits(max_states=1), **options, **shared)
    assert [row.answer for row in low.rows] == [None, True]
    counting = Counting(shared)
    assert sweep("compile", plane, limits=Limits(max_states=1), executor=counting, **options) == low
    assert not counting.points
    assert all(row.answer for row in sweep("compile", plane, executor=counting, **options).rows)
    assert counting.points == {("0.5", "1/7")}


@pytest.mark.parametrize(
    "change", ["command", "constant", "source", "cell", "column", "note", "file"]
)
def test_a_file_with_other_rows_is_left_alone(change, plane, shared):
    rows = plane.with_suffix(".csv")
    options = {"vary": {"w": "1/3,0.5"}, "csv": rows, **shared}
    sweep("compile", plane, **options)
    if change == "source":
        plane.write_text(PLANE.replace("2/3", "1/3"))
    text = {
        "cell": rows.read_text().replace("1/3", "03-Jan"),
        "column": rows.read_text().replace("\n", ",note\n"),
        "note": rows.read_text() + "ask about these",
        "file": "my only copy",
    }.get(change, rows.read_text())
    rows.write_text(text)
    constants = {"c": "0.1"} if change == "constant" else {}
    with pytest.raises(InputError, match="left as it is"):
        sweep(
            "classify" if change == "command" else "compile", plane, constants=constants, **options
        )
    assert rows.read_text() == text


def test_a_file_that_appears_during_the_sweep_is_left_alone(tmp_path):
    journal = Journal(rows := tmp_path / "rows.csv", ["n"], "question", "limits")
    rows.write_text("mine\n")
    with pytest.raises(InputError):
        journal.add({("1",): Answer("holds")})
    assert rows.read_text() == "mine\n"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_it_goes_on_after_being_stopped(ending, plane, shared):
    rows, vary = plane.with_suffix(".csv"), {"w": "1/3", "c": "0:1:20000"}
    arguments = "sweep", "compile", plane, "--vary=w=1/3", "--vary=c=0:1:20000", "--jobs=1"
    process = command(*arguments, "-o", rows, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL))
    wait_for_rows(rows, process)
    children = psutil.Process(process.pid).children()
    process.send_signal(ending)
    assert process.wait() in (130, -signal.SIGKILL)
    for child in children:
        while child.is_running() and child.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.02)
    done = [row["c"] for row in table(rows) if row["checksum"]][:-1]
    counting = Counting(shared)
    found = sweep("compile", plane, vary=vary | {"c": [*done, 2]}, csv=rows, executor=counting)
    assert (len(found.rows), counting.points) == (len(done) + 1, {("1/3", "2")})


def test_any_executor_gives_the_same_rows(plane, shared):
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        found = sweep("classify", plane, vary=GRID, executor=executor)
    assert found == sweep("classify", plane, vary=GRID, **shared)
    with pytest.raises(LimitError, match="workers failed"):
        list(Pool(executor, 1).answers(b"", [("1",)], 1))


def test_progress_is_reported(plane, shared):
    counts = []
    with oneann.watching(lambda activity, count: counts.append((activity, count))):
        sweep("classify", plane, vary=GRID, **shared)
    assert counts[-1] == ("points answered, of 12", 12)


def test_a_dask_cluster_that_loses_a_worker_gives_a_serial_run_s_rows(plane, tmp_path, shared):
    dask, distributed = map(pytest.importorskip, ["dask", "distributed"])
    (elsewhere := tmp_path / "elsewhere").mkdir()  # where the workers cannot see plane.toml
    rows, values = tmp_path / "dask.csv", "0:1:400"
    with ExitStack() as stack:
        # Or the scheduler would try for 30 seconds to fetch a result from the dead worker.
        stack.enter_context(dask.config.set({"distributed.comm.timeouts.connect": "3s"}))
        cluster = distributed.LocalCluster(
            n_workers=0,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        )
        address = stack.enter_context(cluster).scheduler_address
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        start = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--host=127.0.0.1"]
        start += ["--nthreads=1", "--no-nanny", "--no-dashboard", f"--local-directory={elsewhere}"]
        start += ["--dashboard-address=127.0.0.1:0"]
        workers = {}
        for name in "ab":
            worker = subprocess.Popen([*start, f"--name={name}"], cwd=elsewhere)
            workers[name] = stack.enter_context(worker)
            stack.callback(worker.kill)
        client.wait_for_workers(2, timeout=120)
        arguments = "sweep", "compile", plane.name, "--vary=w=1/3", f"--vary=c={values}"
        process = command(*arguments, "--scheduler", address, "-o", rows, cwd=tmp_path)
        stack.callback(process.kill)
        wait_for_rows(rows, process)
        process.send_signal(signal.SIGSTOP)  # so that it cannot finish first
        workers["a"].kill()
        assert len(table(rows)) < 400
        process.send_signal(signal.SIGCONT)
        assert process.wait(timeout=300) == 0
    sweep("compile", plane, vary={"w": "1/3", "c": values}, csv=tmp_path / "serial.csv", **shared)
    assert table(rows) == table(tmp_path / "serial.csv")
    assert {row["answer"] for row in table(rows)} == {"true"}


def test_several_claims_give_the_verdict_of_all(alarm, shared):
    claims = {"always": ["average <= N/3", "average >= 0"], "never": "[N == 4]"}
    found = sweep("verify", alarm, vary={"N": "2..5"}, **claims, **shared)
    assert [row.answer for row in found.rows] == [False, True, False, True]
    assert found.rows[2].reason.startswith("never [N == 4]: ")


@pytest.mark.parametrize(
    ("values", "points"),
    [("0,9", "0 and 9"), ("0..9", "0 to 9"), ("0,1,9", "3 points from 0 to 9"), ("1", "1")],
)
def test_a_run_claims_only_its_points(alarm, shared, values, points):
    found = sweep("verify", alarm, always="N >= 0", vary={"N": values}, **shared)
    assert str(found) == f"N = {points}: holds"


def test_a_spreadsheet_computes_no_value_and_the_file_resumes(alarm, shared, tmp_path):
    question = {"always": "average < 2 + N", "vary": {"N": "-sqrt(2)/2,-0.5,1/3"}, **shared}
    first = sweep("verify", alarm, csv=(path := tmp_path / "rows.csv"), **question)
    assert [line.split(",")[0] for line in path.read_text().splitlines()] == [
        "N",
        "'-sqrt(2)/2",
        "-0.5",
        "'1/3",
    ]
    for text in path.read_text(), path.read_text().replace("'", ""):
        path.write_text(text)
        assert sweep("verify", alarm, csv=path, limits=Limits(max_steps=1), **question) == first


def test_a_worker_of_another_release_is_refused(alarm, tmp_path):
    (info := tmp_path / "oneann-0.0.1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: oneann\nVersion: 0.0.1\n")
    older = f"import sys; sys.path.insert(0, {str(tmp_path)!r})"
    with (
        ProcessPoolExecutor(1, get_context("spawn"), exec, [older]) as executor,
        pytest.raises(InputError, match=r"a worker has oneann 0\.0\.1"),
    ):
        sweep("compile", alarm, vary={"leak": "1/2"}, executor=executor)


def test_a_child_ends_when_its_parent_is_killed():
    script = (
        "import pickle, functools, sys\n"
        "from oneann.sweeps.worker import PointBatch, Worker\n"
        "hang = 'import sys, time; print(file=sys.stderr, flush=True); time.sleep(600)'\n"
        "question = pickle.dumps(functools.partial(exec, hang))\n"
        "Worker().answers(PointBatch(question, [{}], 600))"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as parent:
        assert parent.stderr.readline() == b"\n"
        parent.kill()
        parent.communicate(timeout=60)  # the child holds this pipe for as long as it lives


def test_a_scheduler_with_no_workers_is_not_waited_for(alarm, cli):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        scheduler = f"--scheduler={cluster.scheduler_address}"
        outcome = cli("sweep", "compile", alarm, "--vary=leak=0.5", scheduler, "--timeout=0.5")
    assert (outcome.code, "has no workers" in outcome.err) == (3, True)
