"""Progress is drawn on a terminal, and nowhere else."""

import io
import sys
import threading
import time
from unittest.mock import Mock

import numpy as np
import pytest

import honestfit as hf
from honestfit.runtime import progress, progress_bar
from honestfit.runtime.compiled import compiled


class Terminal(io.StringIO):
    def isatty(self):
        return True


class SlowMean:
    """An estimator that takes long enough for the bars to appear."""

    def fit(self, X, y):
        time.sleep(0.02)
        self.mean_ = np.mean(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)


@pytest.fixture(autouse=True)
def no_quiet_second(monkeypatch):
    monkeypatch.setattr(progress_bar, "_QUIET_SECONDS", 0.0)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "120")


@pytest.mark.parametrize("stream", [Terminal, io.StringIO])
def test_a_python_call_shows_progress_only_on_a_terminal(monkeypatch, stream):
    monkeypatch.setattr(sys, "stderr", stderr := stream())
    X = np.random.default_rng(0).normal(size=(30, 2))
    hf.audit_estimator(SlowMean(), X, X.sum(axis=1), quick=True, order=1)
    assert sys.stderr is stderr
    if stream is Terminal:
        assert "Refitting your estimator" in stderr.getvalue()
    else:
        assert stderr.getvalue() == ""


def test_a_files_name_is_drawn_as_text(monkeypatch):
    monkeypatch.setattr(sys, "stderr", stderr := Terminal())
    with progress_bar.shown_progress("audit"), progress.stage("Reading a[/b]\x1b]0;c.csv", 2):
        deadline = time.monotonic() + 10
        while "Reading" not in stderr.getvalue() and time.monotonic() < deadline:
            time.sleep(0.01)
    assert "Reading a[/b]]0;c.csv" in stderr.getvalue()


def test_compiling_on_another_thread_is_shown_as_one_stage():
    source = {}
    exec("def total(values): return values.sum()", source)  # with no file, it is never cached
    listener = Mock()
    thread = threading.Thread(target=compiled(source["total"]), args=(np.ones(2),))
    with progress.listening(listener):
        thread.start()
        thread.join()
    listener.begin.assert_called_once_with("Compiling (first run only)", None)
    listener.end.assert_called_once()
