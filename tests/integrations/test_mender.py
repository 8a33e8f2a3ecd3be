"""What every adapter does with its tools."""

import pickle

from fastcoerce import RECOMMENDED
from fastcoerce._mender import Mender
from support.schemas import record


def test_a_tool_is_kept_until_its_schema_changes():
    mender, schema = Mender(RECOMMENDED), record(n={"type": "integer"})
    tool = mender.tool("t", schema)
    assert (mender.tool("t", dict(schema)), tool.mend({"n": "1"})) == (tool, {"n": 1})
    schema["properties"]["n"]["type"] = "string"
    assert mender.tool("t", schema).mend({"n": "1"}) is None


def test_text_that_needs_nothing_stays_as_it_was_written():
    assert Mender(()).tool("t", record(n={"type": "number"})).mend('{"n":1.10}') is None


def test_a_schema_that_cannot_be_used_converts_nothing_and_still_refuses_what_is_cut_off():
    tool = Mender(RECOMMENDED).tool("t", {"$ref": "#/nowhere"})
    assert (tool.mend({"n": "1"}), tool.refusal("{}"), tool.refusal('{"n": 1').kind) == (
        None,
        None,
        "truncated",
    )


def test_an_adapter_can_be_copied_after_it_has_been_used():
    mender, schema = Mender(["key_case"]), record(n={"type": "integer"})
    mender.tool("t", schema)
    assert pickle.loads(pickle.dumps(mender)).tool("t", schema).mend({"N": 1}) == {"n": 1}
