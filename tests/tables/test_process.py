"""Outputs, signals, streams and forks, in real processes where that matters."""

import gzip
import os
import signal
import subprocess
import sys

import pytest
from tables.support import read, values

from honestfit.errors import InputError
from honestfit.runtime.files import check_outputs

TABLE = "id,x,y\n" + "".join(f"Łódź{k},{k % 7},{k % 5}\n" for k in range(20))
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and forks")


def python(script, **settings):
    return subprocess.run(
        [sys.executable, "-c", script], capture_output=True, timeout=60, **settings
    )


@pytest.mark.parametrize("role", ["data", "test", "predict"])
@pytest.mark.parametrize("given", ["parts", "parts/*.csv", "**/b.csv", "link.csv"])
def test_no_output_replaces_an_input(file, tmp_path, monkeypatch, role, given):
    monkeypatch.chdir(tmp_path)
    os.link(file(TABLE, "parts/b.csv"), "link.csv")
    with pytest.raises(InputError, match="would overwrite"):
        check_outputs({role: given, "output": "parts/b.csv"})
    file("", "parts/earlier.html")
    check_outputs({role: given, "report": "parts/earlier.html"})


def test_no_figure_replaces_an_input_or_another_output(file, tmp_path):
    path = file(TABLE, "ladder.png")
    check_outputs({"figures": tmp_path, "data": file(TABLE)})
    for other in ({"data": path}, {"save": tmp_path / "tuning.png"}):
        with pytest.raises(InputError, match="--figures would overwrite"):
            check_outputs({"figures": tmp_path, **other})


@posix
def test_sigterm_leaves_no_copy_and_no_partial_output(tmp_path):
    script = """
import signal
from honestfit.runtime.files import atomic_output
from honestfit.tables.formats.file_bytes import spool
copy = spool([b"1,2\\n" * 2_000_000], "t")
with atomic_output("out.csv"):
    print(copy.content, flush=True)
    signal.raise_signal(signal.SIGTERM)
"""
    done = python(script, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert str(tmp_path).encode() in done.stdout
    assert (done.returncode, list(tmp_path.iterdir())) == (-signal.SIGTERM, [])


@posix
def test_streams_are_utf8_and_outlive_a_closed_error_stream():
    script = """
import os, sys
from honestfit.cli.streams import prepare_streams
os.close(2)
sys.stderr = None
prepare_streams()
print("a message", file=sys.stderr)
print("Łódź")
"""
    done = python(script, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (done.returncode, done.stdout) == (0, "Łódź\n".encode())


@posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_reads_numbers_and_refuses_a_file_at_once(file):
    path = file(TABLE)
    read(path)
    if not (child := os.fork()):
        status = 1
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(20)
            assert values(read({"x": [1.0, 2.0]})) == {"x": [1, 2]}
            with pytest.raises(InputError, match="spawn"):
                read(path)
            status = 0
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0


def test_a_vast_stretch_of_empty_lines_costs_nothing(file):
    blank = b"\n" * 20_000_000
    assert read(file(gzip.compress(TABLE.encode() + blank, 1))).rows == 20
    with pytest.raises(InputError, match="empty lines"):
        read(file(TABLE.encode() * 10 + blank + b"a,1,2\n"))


def test_spaces_and_tabs_in_one_line(file):
    found = values(read(file('a  b\tcar\n1.5   2\t"big car"\n3.25  4\t"van"\n')))
    assert found == {"a": [1.5, 3.25], "b": [2, 4], "car": ["big car", "van"]}
    assert values(read(file("net pay\tk\n1 500\tx\n2 250\ty\n")))["net pay"] == [1500, 2250]
