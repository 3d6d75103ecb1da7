"""No error shows a record's value or label, not even through the error that caused it."""

import traceback

import pandas as pd
import pytest

import linkgauge.recordlinkage as rl

SECRET = "zebulon"
FRAME = pd.DataFrame(
    {"text": [SECRET, "b"], "mixed": [SECRET, 31337], "raw": [SECRET.encode() + b"\xff", b"b"]}
)
FRAME = FRAME.astype(object).set_axis([SECRET, "b"])
PAIRS = pd.MultiIndex.from_product([FRAME.index, ["b"]])
VECTORS = FRAME[["text"]].set_axis(PAIRS)

CASES = {
    "repeats a label": lambda: rl.Index().block("text").index(pd.concat([FRAME, FRAME])),
    "No record has 1": lambda: rl.Compare().exact("text", "text").compute(PAIRS, FRAME[1:]),
    "not text": lambda: rl.Compare().string("mixed", "mixed").compute(PAIRS, FRAME),
    "not numbers": lambda: rl.Compare().numeric("mixed", "mixed").compute(PAIRS, FRAME),
    "'text' has values": lambda: rl.ECMClassifier().fit(VECTORS),
    "Convert them": lambda: rl.KMeansClassifier().fit(VECTORS),
    "not utf-8": lambda: rl.preprocessing.clean(FRAME["raw"]),
}


@pytest.mark.parametrize("message", CASES)
def test_errors_quote_no_value(message):
    if message == "Convert them":
        pytest.importorskip("sklearn")
    with pytest.raises((ValueError, KeyError, TypeError), match=message) as caught:
        CASES[message]()
    shown = "".join(traceback.format_exception(caught.value)) + repr(caught.value)
    assert SECRET not in shown
    assert "31337" not in shown
