"""A failure names the mistake, the line and the way out."""

import pytest

FRAME = "df = pd.DataFrame({'Region': ['N'], 'units': [1]})\n"


def test_a_traceback_holds_only_the_codes_own_frames(any_box):
    answer = any_box.failure("print('before')\ndef parse(text):\n    return pd.to_numeric(text)\nparse('abc')")
    assert answer["message"].startswith("ValueError: Unable to parse string")
    assert answer["message"].endswith("(line 3)")
    assert answer["output"] == "before\n"
    assert answer["traceback"].splitlines()[:-1] == [
        "Traceback (most recent call last):",
        '  File "<code>", line 4, in <module>',
        "    parse('abc')",
        '  File "<code>", line 3, in parse',
        "    return pd.to_numeric(text)",
    ]


def test_a_chain_keeps_the_codes_exceptions_and_drops_the_librarys(box):
    traceback = box.failure(FRAME + "try:\n    df['x']\nexcept KeyError:\n    raise ValueError('mine')")["traceback"]
    assert (traceback.count("Traceback"), traceback.count("KeyError: 'x'"), ".py" in traceback) == (2, 1, False)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (FRAME + "df['Regoin']", "KeyError: 'Regoin' (line 2). Did you mean 'Region'?"),
        (FRAME + "df[['units', 'region']]", "Did you mean 'Region'?"),
        (FRAME + "df.groupby('region')", "Did you mean 'Region'?"),
        (FRAME + "df.groupby('Region')['unit'].sum()", "Did you mean 'units'?"),
        (FRAME + "df.Units", "Did you mean 'units'?"),
        (FRAME + "df['price']", "The columns are 'Region', 'units'."),
        ("df.head()", "pass file_path"),
        ("total = 1\ntotl", "Did you mean 'total'?"),
        ("x = 1\nresult = (", "SyntaxError: '(' was never closed (line 2)"),
        ("return 1", "SyntaxError: 'return' outside function (line 1)"),
        ("x = '\0'", "null bytes"),
        ("import not_a_package", "Nothing can be installed"),
        ("import sys; sys.exit(3)", "SystemExit: 3"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("input()", "EOFError"),
        ("def f(): f()\nf()", "RecursionError"),
        ("x = 1", "'result' variable is unset or None"),
        ("result = None", "'result' variable is unset or None"),
        ("result = []; result.append(result)", "holds itself"),
        ("class E(Exception):\n    def __str__(self): 1 / 0\nraise E", "E (line 3)"),
        ("raise ValueError('x' * 10**7)", "xxx… (line 1)"),
        ("load(1)", "takes a path"),
        ("load('a.csv', encoding=object)", "read options"),
        (" \n", "empty"),
        pytest.param("#" * 100_001, "the limit is 100,000", id="long"),
    ],
)
def test_the_message_names_the_cause(box, code, expected):
    answer = box.failure(code)
    assert expected in answer["message"]
    assert "site-packages" not in answer.text
    assert "truncated" not in answer


def test_a_missing_row_is_not_taken_for_a_missing_column(box):
    assert box.failure(FRAME + "df.loc[7]")["message"] == "KeyError: 7 (line 2)"


def test_the_blacklist_is_honoured_when_set(make_box):
    box = make_box(blacklist=("to_csv", "secret"))
    assert "'secret'" in box.failure("result = 'a secret'")["message"]
    assert box.value("result = 'import os'") == "import os"


def test_code_can_be_switched_off(make_box):
    assert make_box(enable_code_execution=False).failure("1")["error_type"] == "FEATURE_DISABLED"
