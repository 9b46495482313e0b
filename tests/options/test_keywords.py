import inspect

import pytest

import honestfit as hf
from honestfit.cli.parser import build_parser


@pytest.mark.parametrize("command", ["audit", "ladder"])
def test_every_flag_is_a_typed_keyword(command):
    parser = build_parser()._subparsers._group_actions[0].choices[command]
    of_output = {"help", "json", "report", "figures", "figure_format"}
    parameters = inspect.signature(getattr(hf, command)).parameters
    assert {action.dest for action in parser._actions} - of_output == set(parameters)
    for parameter in parameters.values():
        assert parameter.annotation is not parameter.empty
        assert parameter.kind is not parameter.VAR_KEYWORD


@pytest.mark.parametrize(
    "given",
    [{"header": 2}, {"encoding": 5}, {"drop": object()}, {"separator": [","]}, {"interval": 95}],
)
def test_a_value_of_the_wrong_type_is_refused_before_any_reading(given):
    with pytest.raises(hf.InputError, match=f"{next(iter(given))}=? must be"):
        hf.audit("no such file.csv", "y", **given)
