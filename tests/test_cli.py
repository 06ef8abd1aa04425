import os
import pty
import re
import resource
import shlex
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

import oneann
from generators import FIXTURES, ROOT
from oneann.cli.group import oneann as group
from oneann.cli.reporting import Command, Result

FIGURE_1, FIGURE_3, FIGURE_5 = (f"fixtures/figure{n}.toml" for n in (1, 3, 5))
ALARM, THERMOSTAT = (f"fixtures/models/{name}.toml" for name in ("alarm", "thermostat"))
COMMAND = [sys.executable, "-m", "oneann"]


@pytest.mark.parametrize(
    ("arguments", "code", "keys"),
    [
        (["run", FIGURE_1, "1100", "", "ε", "1,1"], 0, {"accepted": [True, True, True, False]}),
        (["run", "re:<-1>+<1>", "-1,−1,1"], 0, {"accepted": [True]}),
        (["compile", FIGURE_3], 0, {"states": 31}),
        (["compile", FIGURE_1, "--method", "proof"], 0, {"states": 4}),
        (["compile", "re:a+b", "--textbook"], 0, {"states": 3}),
        (["compile", FIGURE_5], 1, {"states": None}),
        (["explain", FIGURE_1], 0, {"base": "3", "theorem_6": True, "corollary_1": True}),
        (["build", "fixtures/theorem7.toml"], 0, {"neurons": 5, "steps": 2, "method": "lemma1"}),
        (["equiv", FIGURE_1, "re:~(.*1.)"], 0, {"holds": True, "witness": None}),
        (
            ["subset", "re:0|11", FIGURE_1],
            1,
            {"holds": False, "witness": ["1", "1"], "accepted_by": "a"},
        ),
        (
            ["expand", "[-1]0(10)", "--value-of", "--base", "2", "--digits", "-1,0,1"],
            0,
            {"number": "-1/3"},
        ),
        (["classify", FIGURE_5], 0, {"regular": False, "context_free": False}),
        (["classify", "fixtures/ema_alarm.toml", "--max-steps", "1"], 3, {"regular": None}),
        (
            ["expand", "1", "--base", "plastic", "--digits", "0,1"],
            0,
            {"quasi_periodic": True, "remainders": 14},
        ),
        (
            ["expand", "-1/2", "--base", "-3/2", "--digits", "-1,0,1"],
            0,
            {"quasi_periodic": False, "remainders": None},
        ),
        (
            ["expand", "-phi", "--base", "phi", "--digits", "0,-root(x^2 - 1, 1)"],
            0,
            {"remainders": 1},
        ),
    ],
)
def test_json_and_text(arguments, code, keys, cli):
    outcome = cli(*arguments, "--json")
    assert (outcome.code, {key: outcome.json[key] for key in keys}) == (code, keys)
    plain = cli(*arguments)
    assert (plain.code, bool(plain.out)) == (code, True)


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["run", FIGURE_1, "012"], 2, '"2": not in the alphabet'),
        (["run", FIGURE_1], 2, "give a word"),
        (["run", "re:0", "0", "--trace"], 2, "needs a network"),
        (["compile", "missing.toml"], 2, "missing.toml: cannot be read"),
        (["compile", "(0|1)*"], 2, "re:PATTERN"),
        (["compile", FIGURE_1, "-o", "dfa.txt"], 2, "must end in"),
        (["compile", FIGURE_1, "-o", "no/such/dfa.json"], 2, "no such folder"),
        (["compile", FIGURE_1, "-o", FIGURE_1], 2, "would be lost"),
        (["compile", FIGURE_1, "--max-state", "3"], 2, "--max-states"),
        (["compile", FIGURE_1, "--max-states", "0"], 2, "positive"),
        (["compile", FIGURE_3, "--max-states", "30"], 3, "raise --max-states"),
        (["explain", "fixtures/sigma_delta.toml"], 2, "does not apply"),
        (["equiv", FIGURE_1, "fixtures/sigma_delta.toml"], 2, '"0", "1", "h", "l"'),
        (["build", FIGURE_5, "--method", "sqrt"], 3, "not regular"),
        (["expand", "1", "--base", "1", "--digits", "0,1"], 2, "above 1"),
        (
            ["draw", "fixtures/large-7k.toml", "--view", "dfa", "-o", "never.svg"],
            2,
            "too large to read",
        ),
    ],
)
def test_failures(arguments, code, message, cli):
    plain, as_json = cli(*arguments), cli(*arguments, "--json")
    assert (plain.code, plain.out, message in plain.err) == (code, "", True), plain
    assert (as_json.code, message in as_json.json["error"]) == (code, True)


def test_a_crash_is_never_a_proven_no(cli, monkeypatch):
    monkeypatch.setattr("oneann.api.compiling.minimal_dfa", lambda *_: 1 / 0)
    assert cli("compile", FIGURE_1).code == 4


@pytest.mark.parametrize("name", group.list_commands(None))
def test_each_help_has_an_example(name, cli):
    outcome = cli(name, "--help")
    assert (outcome.code, f"oneann {name} " in outcome.out.split("Example")[1]) == (0, True)


def test_a_word_list_as_people_save_it(cli, tmp_path):
    (words := tmp_path / "words.txt").write_bytes(
        "\ufeff11\r\n ε \r\n\r\n1 1 0 0\r\n\r\n\r\n".encode()
    )
    assert cli("run", FIGURE_1, "--words", words, "--json").json == {
        "accepted": [False, True, True]
    }
    words.write_text("0\n\n02\n")
    assert "words.txt: line 3" in cli("run", FIGURE_1, "--words", words).err


def test_explain_then_build_then_compare(cli, tmp_path):
    representation, network = tmp_path / "r.toml", tmp_path / "n.json"
    assert cli("explain", FIGURE_3, "-o", representation).code == 0
    assert cli("compile", representation, "--json").json["states"] == 31
    assert (
        cli("build", representation, "--no-morphism", "--method", "theorem5", "-o", network).code
        == 0
    )
    assert cli("equiv", representation, network, "--no-morphism").code == 0


def test_the_trace_of_a_counterexample(cli):
    assert "8/9" in cli("subset", "re:11", FIGURE_1, "--trace").out


def test_expand_writes_the_cut_languages_dfa(cli, tmp_path):
    path = tmp_path / "cut.json"
    assert cli("expand", "1", "--base", "3/2", "--digits", "0,1", "-o", path).code == 1
    assert not path.exists()
    assert cli("expand", "1/3", "--base", "2", "--digits", "0,1", "-o", path).code == 0
    assert oneann.run(path, ["0101", "011"]) == [True, False]


def process(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], cwd=ROOT, **options)


HEAVY = {"numba", "sympy", "networkx", "automata", "dask", "nir", "matplotlib", "rich"}
SMALL_JOBS = [
    f"run {FIGURE_3} 1100",
    f"run {THERMOSTAT} 1,2",
    f"verify {ALARM} --never '[not alarm] [alarm]{{1,6}} [not alarm]'",
    f"verify {ALARM} --never '[not alarm] [alarm]{{1,7}} [not alarm]'",
    f"equiv {FIGURE_1} 're:~(.*1.)'",
    "subset fixtures/ema_alarm.toml 're:.*10{0,8}'",
    f"sweep classify {ALARM} --vary leak=1/2,1/3 --jobs 1",
    "check tests/data/format2/holds.json",
    f"compile {FIGURE_3}",
    f"compile {FIGURE_1} --pattern",
    f"compile {ALARM} --set leak=1/2",
    "build 're:.*1.{3}' --alphabet 01",
    f"words {FIGURE_3} --up-to 5 --count",
    f"draw {FIGURE_1} -o FOLDER/net.svg",
    f"classify {FIGURE_5} --certificate FOLDER/proof.json",
    f"explain {FIGURE_1}",
    "expand 1 --base phi",
]


def test_each_command_has_a_small_job():
    assert {job.split()[0] for job in SMALL_JOBS} == set(group.list_commands(None))


@pytest.mark.parametrize("job", SMALL_JOBS)
def test_a_small_job_imports_nothing_heavy(job, tmp_path):
    """Python logs each import on stderr, and so do the processes that a sweep starts."""
    arguments = (part.replace("FOLDER", str(tmp_path)) for part in shlex.split(job))
    with process(*arguments, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}) as running:
        log = running.communicate()[1].decode()
    loaded = set(re.findall(r"^import time:.*\| +(\w+)", log, re.M))
    assert (running.returncode in (0, 1), "click" in loaded) == (True, True), log[-500:]
    assert loaded & HEAVY == set()


def test_a_closed_pipe(tmp_path):
    (words := tmp_path / "words.txt").write_text("0110\n" * 50_000)
    with process("run", FIGURE_1, "--words", words) as running:
        running.stdout.close()
        assert (running.stderr.read(), running.wait()) == (b"", 141)


def test_a_full_disk(tmp_path):
    (path := tmp_path / "dfa.json").write_text("old")

    def tiny_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    with process(
        "compile", FIGURE_3, "-o", path, preexec_fn=tiny_files, env=environment
    ) as running:
        assert b"cannot be written" in running.communicate()[1]
    assert (running.returncode, os.listdir(tmp_path), path.read_text()) == (3, ["dfa.json"], "old")


def test_an_install_with_nowhere_to_cache_its_kernels():
    environment = {**os.environ, "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    environment.pop("NUMBA_CACHE_DIR", None)
    with process("compile", "fixtures/large-122k.toml", env=environment) as running:
        out, err = running.communicate()
    assert (b"121,739 states" in out, err) == (True, b"")


def test_two_processes_at_once(tmp_path):
    path = tmp_path / "dfa.json"
    both = [
        process("compile", FIXTURES / name, "-o", path)
        for name in ("large-7k.toml", "figure3.toml")
    ]
    assert [(each.communicate()[1], each.returncode) for each in both] == [(b"", 0)] * 2
    assert (len(oneann.load(path)) in (31, 6894), os.listdir(tmp_path)) == (True, ["dfa.json"])


def test_progress_on_a_terminal_and_ctrl_c(tmp_path):
    # Theorem 6's construction is exponential in the cuts, so this job outlasts any test.
    endless = "compile", "fixtures/large-2m.toml", "--method=proof", "--max-steps=1e15"
    ours, theirs = pty.openpty()
    with process(
        *endless,
        "--max-states=1e9",
        f"--output={tmp_path / 'dfa.json'}",
        stderr=theirs,
        env={**os.environ, "TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as running:
        os.close(theirs)
        shown = b""
        while not re.search(rb"construction: [0-9]", shown):
            shown += os.read(ours, 1000)
        running.send_signal(signal.SIGINT)
        with suppress(OSError):  # Linux ends a terminal's output with EIO
            while more := os.read(ours, 1000):
                shown += more
    os.close(ours)
    assert (b"interrupted" in shown, b"Traceback" in shown) == (True, False)
    assert (running.returncode, os.listdir(tmp_path)) == (130, [])


@pytest.mark.parametrize(
    "arguments",
    [
        ["expand", "9^9^9", "--base", "2", "--digits", "0,1"],
        ["expand", "+".join(f"sqrt({n})" for n in range(2, 33)), "--base", "2", "--digits", "0,1"],
        ["compile", "re:a{999999999}"],
        ["run", "re:a", "--words", "/dev/zero"],
    ],
)
def test_refusals_under_a_4_gb_cap(arguments):
    def capped():
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))

    with process(*arguments, preexec_fn=capped) as running:
        assert (b"past the limit" in running.communicate()[1], running.returncode) == (True, 2)


@pytest.mark.parametrize("count", ["1e7", "5,000,000", "5_000_000", "2.5e3"])
def test_ways_to_type_a_limit(count, cli):
    assert cli("compile", FIGURE_1, "--max-states", count, "--json").json["states"] == 4


@pytest.mark.parametrize("count", ["1,5", "1.5", "many", "1e999999999", "0"])
def test_a_limit_is_a_positive_whole_number(count, cli):
    assert cli("compile", FIGURE_1, "--max-states", count).code == 2


def test_the_alphabet_is_read_as_in_python(cli):
    assert cli("equiv", r"re:\d*", "re:ε", "--alphabet", "01").code == 1


@pytest.mark.parametrize("is_one_stream", [False, True])
def test_a_reason_is_printed_once(is_one_stream, capfd, monkeypatch):
    if is_one_stream:
        monkeypatch.setattr(sys, "stderr", sys.stdout)
    result = Result(lambda: "undecided: too hard", dict, 3, "too hard")
    assert Command("ask", callback=lambda: result).main([], standalone_mode=False) == 3
    apart = "undecided\n", "too hard\n"
    assert capfd.readouterr() == (("undecided: too hard\n", "") if is_one_stream else apart)


def test_set_reaches_both_sources(cli):
    assert cli("run", ALARM, "11", "--set", "leak = 1/2").out == "accepted  11\n"
    assert cli("equiv", FIGURE_1, FIGURE_3, "--set", "rho=2").code == 1
    for settings in ["rho"], ["rho=2", "rho=3"], ["rho=2,leak=1"], ["other=1"], ["rho=zz"]:
        options = [part for each in settings for part in ("--set", each)]
        assert cli("equiv", FIGURE_1, FIGURE_3, *options).code == 2


def test_a_model_with_real_inputs_runs(cli, tmp_path):
    rows = cli("run", THERMOSTAT, "-5{2},1/2", "--columns", "t").out.splitlines()
    assert [row.split() for row in rows[2:]] == [["2", "-5", "19.01"], ["3", "1/2", "18.6398"]]
    assert "outside the range" in cli("run", THERMOSTAT, "16").err
    text = 'output = "heater"\n' + (ROOT / THERMOSTAT).read_text()
    (path := tmp_path / "on.toml").write_text(text)
    (words := tmp_path / "words.txt").write_text("-5,-5\n-5{3}\n")
    assert cli("run", path, "0", "--words", words, "--json").json["accepted"] == [
        False,
        False,
        True,
    ]


def test_a_trace_as_csv_holds_no_formula(cli, tmp_path):
    network = oneann.Network(inputs={"=A1": "x", "-1": "y"}, weights={"@o": {"x": -1}}, output="@o")
    oneann.save(network, path := tmp_path / "net.toml")
    assert cli("run", path, "=A1,-1", "-o", tmp_path / "run.csv").out == "accepted  =A1,-1\n"
    rows = (tmp_path / "run.csv").read_text().splitlines()
    assert rows == ["step,letter,'@o,result", "1,'=A1,0,false", "2,-1,1,true"]


def test_table_1_stays_narrow_on_a_long_word(cli):
    lines = cli("run", "fixtures/ema_alarm.toml", "(10){500}", "--trace").out.splitlines()
    assert max(map(len, lines)) < 250
    assert "≈0.46666666666666667" in lines[-2]
