from dataclasses import dataclass
from typing import Literal

import pytest
from iree.compiler import ir

import tf2iree
from tf2iree import Instruments, PassManager
from tf2iree.errors import CompileError
from tf2iree.mlir import ops
from tf2iree.mlir.context import new_context
from tf2iree.mlir.parsing import parse

SOURCE = f"""
func.func @main(%x: f32) -> (f32, tensor<100xi32>) {{
  %weights = arith.constant dense<{list(range(1000, 1100))}> : tensor<100xi32>
  %0 = arith.negf %x : f32 loc("model/negate")
  %1 = arith.negf %x : f32
  %2 = arith.addf %0, %1 : f32
  return %2, %weights : f32, tensor<100xi32>
}}
"""


@dataclass(frozen=True)
class Count(tf2iree.Pass):
    """Notes how many negations there are."""

    name = "count"
    key: str = "test.count"

    def run(self, module):
        count = len(ops.walk(module.operation, "arith.negf"))
        module.operation.attributes[self.key] = ir.StringAttr.get(str(count))


@dataclass(frozen=True)
class Fail(tf2iree.Pass):
    name = "fail"
    by: Literal["diagnostic", "bug", "bad-ir"] = "diagnostic"

    def run(self, module):
        negation = ops.walk(module.operation, "arith.negf")[0]
        if self.by == "diagnostic":
            module.operation.attributes["test.damage"] = ir.UnitAttr.get()
            raise CompileError("no negations", [ops.diagnose(negation, "it negates")])
        if self.by == "bug":
            return {}["missing"]
        return negation.result.set_type(ir.F64Type.get())


@pytest.fixture(autouse=True)
def _register(scratch_registry):
    tf2iree.register_pass(Count)
    tf2iree.register_pass(Fail)


def run(steps, **instruments):
    module = parse(SOURCE, new_context())
    PassManager(steps, Instruments(**instruments)).run(module)
    return module


def names(manager):
    return [each.name for each in manager]


@pytest.mark.parametrize(
    "steps",
    [
        "builtin.module(count{key=test.before},func.func(cse),count)",
        " count { key=test.before }, func.func( cse ) ,\r\n count",
        [Count("test.before"), "func.func(cse)", ["count"]],
    ],
)
def test_python_and_native_passes_run_in_order(steps):
    module = run(steps)
    assert ops.attribute(module.operation, "test.before") == "2"
    assert ops.attribute(module.operation, "test.count") == "1"


def test_editing():
    manager = PassManager("count,cse,count,symbol-dce")
    original = manager.copy()
    manager.insert_before("count", "lower-affine").insert_after("count", Fail()).remove("cse")
    manager.replace("symbol-dce", "cse,cse").configure("count", key="a.b").append("strip-debuginfo")
    assert str(manager) == (
        "builtin.module(lower-affine,count{key=a.b},count{key=a.b},fail,cse,cse,strip-debuginfo)"
    )
    assert names(original) == ["count", "cse", "count", "symbol-dce"]


def test_named_pipelines_expand_and_print_back():
    manager = PassManager("tf-to-iree{target=cuda gpu-arch=sm_80}")
    assert "tf-adopt-exports" in manager
    assert str(manager).endswith("record-target{target=cuda gpu-arch=sm_80})")
    assert PassManager(str(manager)) == manager


def test_a_pipeline_cannot_contain_itself():
    @tf2iree.register_pass
    class Loop(tf2iree.Pipeline):
        name = "loop"
        steps = ("cse", "loop")

    with pytest.raises(tf2iree.Error, match="contains itself"):
        PassManager("loop")


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ("tf-adopt-export", "did you mean 'tf-adopt-exports'"),
        ("symbol-dc", "did you mean 'symbol-dce'"),
        ("func.func(csse)", "did you mean 'cse'"),
        ("zzzzzz", "`tf2iree passes` lists them"),
        ("count{kye=a}", "no option 'kye'; did you mean 'key'"),
        ("canonicalize{max-iteration=1}", "did you mean 'max-iterations'"),
        ("fail{by=luck}", "takes diagnostic or bug or bad-ir, not 'luck'"),
        ("func.func(count)", "runs on the whole module"),
        ("builtin.module(cse", r"expected ',' or '\)'"),
        ("count{key=a", "never closed"),
        ("cse,,cse", "expected the name of a pass"),
        ("a(" * 10_000, "nested more than"),
        ([Count], "instances of tf2iree.Pass"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_pipelines_say_what_is_wrong(steps, message):
    with pytest.raises(tf2iree.Error, match=message):
        PassManager(steps)


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("fail", {"by": "luck"}, "takes diagnostic or bug or bad-ir, not 'luck'"),
        ("count", {"key": 1}, "takes str, not 1"),
        ("tf-export-variables", {"assignable": "gain"}, "takes list of str"),
        ("cse", {"size": 1}, "'cse' is native"),
        ("tf-to-linalg", {}, "it was expanded"),
    ],
)
def test_bad_options_say_what_is_wrong(name, values, message):
    with pytest.raises(tf2iree.Error, match=message):
        PassManager("count,fail,cse,tf-to-linalg").configure(name, **values)


def test_a_pass_needs_a_name_and_a_run_method():
    class Idle(tf2iree.Pass):
        name = "idle"

    class Nameless(tf2iree.Pass):
        run = print

    with pytest.raises(tf2iree.Error, match="needs a method `run"):
        tf2iree.register_pass(Idle)
    with pytest.raises(tf2iree.Error, match="needs a `name`"):
        PassManager(Nameless())


def test_editing_a_missing_pass_names_the_nearest():
    with pytest.raises(ValueError, match="did you mean 'count'"):
        PassManager("count").remove("coutn")


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("diagnostic", r"no negations \(in pass 'fail'\)\n  arith.negf  at model/negate  it neg"),
        ("bug", r"pass 'fail' failed with KeyError: 'missing' \(at .*test_pass_manager.py:\d+"),
        ("bad-ir", r"pass 'fail' left invalid IR\n  arith.negf  at model/negate"),
    ],
)
def test_a_failing_pass_names_itself(by, message):
    with pytest.raises(CompileError, match=message):
        run(["count", Fail(by)])


def test_verification_can_be_turned_off():
    assert "f64" in str(run(Fail("bad-ir"), verify=False))


def test_a_reproducer_holds_the_input_of_the_pass_and_replays(tmp_path, cli):
    file = tmp_path / "reproducer.mlir"
    with pytest.raises(CompileError) as failure:
        run("count,fail", reproducer=file)
    assert "test.count" in file.read_text()
    assert "test.damage" not in file.read_text()
    replay = cli("opt", "--run-reproducer", file)
    assert (replay.status, replay.err) == (1, f"error: {failure.value}\n")


def test_printing_leaves_weights_out(capsys):
    run("count,cse", print_before=["cse"], print_after=["cse"])
    _, before, after = capsys.readouterr().err.split("// -----// IR ")
    assert (before.count("negf"), after.count("negf")) == (2, 1)
    assert "1099" not in before


def test_dumping(tmp_path):
    run("count,cse", dump_to=tmp_path / "ir")
    dumped = sorted(each.name for each in (tmp_path / "ir").iterdir())
    assert dumped == ["00-after-count.mlir", "01-after-cse.mlir"]


def test_dumping_into_a_file_is_an_error():
    with pytest.raises(tf2iree.Error, match="cannot make the folder"):
        run("cse", dump_to=__file__)


def test_timings():
    manager = PassManager("count,cse")
    manager.run(parse(SOURCE, new_context()))
    assert [name for name, seconds in manager.timings if seconds > 0] == ["count", "cse"]


def test_the_command_prints_and_times(tmp_path, cli):
    source, output = tmp_path / "in.mlir", tmp_path / "out.mlir"
    source.write_text(SOURCE, encoding="utf-8-sig", newline="\r\n")
    flags = ["--pass-pipeline=count,cse", "--print-ir-after=all", "--timing", "-o", output]
    outcome = cli("opt", source, *flags)
    assert outcome.err.count("// IR after") == 2
    assert [line.split()[-1] for line in outcome.err.splitlines()[-3:]] == ["count", "cse", "total"]
    assert output.read_text().strip() == str(run("count,cse")).strip()


def test_the_command_keeps_the_old_output_when_a_pass_fails(tmp_path, cli):
    source = tmp_path / "in.mlir"
    source.write_text(SOURCE)
    assert cli("opt", source, "--pass-pipeline=fail", "-o", source).status == 1
    assert source.read_text() == SOURCE


def test_a_name_is_registered_once_unless_overridden():
    class Other(Count):
        pass

    with pytest.raises(tf2iree.Error, match=r"already registered.*override=True"):
        tf2iree.register_pass(Other)
    tf2iree.register_pass(override=True)(Other)
    assert type(PassManager("count").passes[0]) is Other


def test_options_need_a_dataclass_and_a_type_that_strings_can_spell():
    class Undecorated(Count):
        factor: float = 2.0

    @dataclass(frozen=True)
    class Unspellable(Count):
        table: dict = None

    with pytest.raises(TypeError, match="needs @dataclass"):
        tf2iree.register_pass(Undecorated)
    with pytest.raises(TypeError, match="must be a bool, int, float"):
        tf2iree.register_pass(Unspellable)
