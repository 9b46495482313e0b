import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from pytest import approx
from tables_of import mixed

import honestfit as hf
from honestfit.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mixed(80).with_columns(Id=pl.int_range(80)).write_csv("train.csv")

    def run(command):
        status = main(command.split())
        return status, *capsys.readouterr()

    return run


def test_json_is_the_results_dict(run):
    status, out, err = run(
        "ladder train.csv --target Y --order 2 --test-size 0.25 --no-standardize --json"
    )
    expected = hf.ladder("train.csv", "y", order=2, test_size=0.25, standardize=False)
    assert (status, err) == (0, "")
    assert json.loads(out) == expected.to_dict()
    assert json.loads(
        run(expected.run.command.removeprefix("honestfit") + " --json")[1]
    ) == json.loads(out)


def test_audit_save_predict_and_score(run):
    status, out, err = run("audit train.csv --target y --no-trees --save m.model")
    assert status == 0
    assert "Expect R²" in out
    assert "m.model" in err
    new = mixed(30, seed=1, levels=(4,)).with_columns(Id=pl.Series([f"{k:03}" for k in range(30)]))
    new.select(reversed(new.columns)).write_csv("new.csv")
    status, out, err = run("predict m.model new.csv --id id --interval 0.8 --flags -o out.csv")
    written = pl.read_csv("out.csv", schema_overrides={"Id": pl.String})
    assert (status, out) == (0, "")
    assert "unseen_level" in err
    assert written.columns == ["Id", "y", "y_low", "y_high", "unseen_level", "outside_range"]
    assert written["Id"].equals(new["Id"])
    assert written["unseen_level"].to_list() == (new["c0"] == "level3").to_list()
    assert written["y"].to_numpy() == approx(hf.load("m.model").predict(new))
    scores = json.loads(run("score new.csv out.csv --truth y --pred y --id Id --json")[1])["scores"]
    assert scores["y"]["r2"] == approx(hf.score(truth=new["y"], pred=written["y"]).r2)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("audit train.csv --target x9", "x0"),
        ("audit train.csv --target c0", "c0"),
        ("audit train.csv", "--target"),
        ("audit nowhere.csv --target y", "nowhere.csv"),
        ("ladder train.csv --target y --order 0", "--order"),
        ("ladder train.csv --target y --order two", "--order"),
        ("ladder train.csv --target y --penalty -1", "--penalty"),
        ("ladder train.csv --target y --penalty nan", "--penalty"),
        ("ladder train.csv --target y --test-size 1.5", "--test-size"),
        ("ladder train.csv --target y --test-size 0.99", "too few"),
        ("ladder train.csv --target y --test-size 0.2 --split c0", "only one"),
        ("ladder train.csv --target y --split c0", "neither train nor test"),
        ("ladder train.csv --target y --weights x2", "negative"),
        ("ladder train.csv --target y --transform log", "no log"),
        ("ladder train.csv --target y --rows 81", "80 usable"),
        ("ladder train.csv --target y --drop y", "is the target"),
        ("ladder train.csv --target y --time c0", "numbers or dates"),
        ("ladder train.csv --target y --memory lots", "--memory"),
        ("ladder train.csv --target y --seed -1", "--seed"),
        ("ladder train.csv --target y --save m", "--save"),
        ("audit train.csv --target y --save no/such/m", "no folder"),
        ("audit train.csv --target y --oof train.csv", "overwrite"),
        ("audit train.csv --target y --metric rmsle", "0 or more"),
        ("predict train.csv train.csv", "not a honestfit model"),
        ("simulate --runs 1", "--runs"),
    ],
)
def test_mistakes_exit_2_with_one_message(run, command, message):
    status, out, err = run(command)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "bad.csv"),
        ("x,y\n", "bad.csv"),
        ("x,y\n1,2\n2,\n3,5\n", "1 dropped for no target"),
        ("x,y\n1,2\ninf,3\n3,5\n4,4\n5,1\n", "'x'"),
        ("x,y\n1,2\n1e200,3\n3,5\n4,4\n5,1\n", "too large"),
        ("x,y\n1,2\n2,2\n3,2\n4,2\n5,2\n", "nothing to predict"),
        ("x,y\n1,2\n1,3\n1,5\n1,4\n1,1\n", "no usable predictor"),
    ],
)
def test_unusable_tables(run, tmp_path, text, message):
    (tmp_path / "bad.csv").write_text(text)
    status, _, err = run("audit bad.csv --target y")
    assert status == 2
    assert message in err


def test_a_test_file_without_the_target_points_to_predict(run):
    mixed(10).drop("y").write_csv("test.csv")
    status, _, err = run("audit train.csv --target y --test test.csv")
    assert status == 2
    assert "honestfit predict" in err


@pytest.mark.parametrize(
    ("error", "status"), [(KeyboardInterrupt(), 130), (OSError(28, "No space left"), 2)]
)
def test_a_failed_write_spares_the_earlier_file(run, tmp_path, monkeypatch, error, status):
    run("audit train.csv --target y --no-trees --order 1 --save m.model")
    (tmp_path / "out.csv").write_text("earlier")

    def fail(descriptor):
        raise error

    monkeypatch.setattr("os.fsync", fail)
    assert run("predict m.model train.csv -o out.csv")[0] == status
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.model", "out.csv", "train.csv"]


def test_help_and_import_load_nothing_heavy():
    code = "import sys, honestfit.cli; honestfit.cli.main([]); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_a_house_prices_submission_takes_two_commands(run, test_data):
    folder = test_data / "wild/house_prices"
    command = f"audit {folder}/train.csv --target SalePrice --transform log --rows 200 --order 1"
    assert run(f"{command} --no-trees --save m.model")[0] == 0
    assert run(f"predict m.model {folder}/test.csv --id Id -o submission.csv")[0] == 0
    submission = pl.read_csv("submission.csv")
    assert (submission.columns, submission.height) == (["Id", "SalePrice"], 1459)
    assert np.median(submission["SalePrice"].to_numpy()) == approx(160_000, rel=0.1)
