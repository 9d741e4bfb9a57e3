"""Stages, and the instruments that watch patterns."""

from dataclasses import dataclass

import pytest
from ir.modules import CHAIN, read

import tf2iree
from tf2iree import Instruments, PassManager, ir
from tf2iree.framework import stages

pytestmark = pytest.mark.usefixtures("scratch_registry")


def probe(stage=None, action=lambda module: None):
    members = {"name": "probe", "stage": stage, "run": lambda _, module: action(module)}
    return type("Probe", (tf2iree.Pass,), {**members, "__module__": __name__})()


def dialects(module):
    return {op.name.partition(".")[0] for op in ir.walk(module)}


@pytest.mark.parametrize("stage", stages.NAMES)
def test_a_pass_runs_once_at_the_end_of_its_stage_and_nothing_else_changes(stage):
    default, seen = PassManager("tf-to-iree{cpu=x86-64-v4}"), []
    manager = default.copy().insert_after(stage, probe(stage, lambda m: seen.append(dialects(m))))
    assert manager.copy().remove("probe") == default
    manager.run(read(CHAIN))
    (found,) = seen
    assert ("tf" in found) == (stage == "simplify")
    later = manager.passes[[each.name for each in manager].index("probe") + 1 :]
    assert stage not in [each.stage for each in later]


@pytest.mark.parametrize(
    ("declared", "placed", "message"),
    [
        ("optimize", "simplify", r"comes too early\n  Neg +at first .* not legal"),
        ("optimize", "lower", "comes too early"),
        ("optimize", "kernels", "comes too late"),
        ("simplify", "optimize", r"comes too late\n.* at rectify .*--insert-after simplify="),
    ],
)
def test_a_pass_is_refused_at_another_stage(declared, placed, message):
    manager = PassManager("tf-to-iree").insert_after(placed, probe(declared))
    with pytest.raises(tf2iree.CompileError, match=f"(?s)stage '{declared}', and {message}"):
        manager.run(read(CHAIN))


def test_a_built_in_pass_that_comes_too_early_says_so():
    with pytest.raises(
        tf2iree.CompileError, match="'fold-padding' belongs to the stage 'optimize'"
    ):
        PassManager("fold-padding").run(read(CHAIN))
    with pytest.warns(UserWarning, match=r"leaves tf\.Neg and its like alone"):
        PassManager("fold-padding,tf-to-iree").run(read(CHAIN))


@pytest.mark.parametrize(
    ("name", "message"), [("tf.Neg", "left illegal ops"), ("nn.softmax", "left invalid IR")]
)
def test_what_a_pass_leaves_is_checked(name, message):
    @ir.pattern("linalg.generic")
    def spoil(op, rewriter):
        rewriter.replace(op, ir.create(name, op.operands[:1], [op.result.type]).result)

    spoiler = probe("optimize", lambda module: ir.apply_patterns(module, [spoil]))
    with pytest.raises(tf2iree.CompileError, match=f"(?s)'probe' {message}.* at rectify"):
        PassManager("tf-to-iree").insert_after("optimize", spoiler).run(read(CHAIN))


def test_a_misspelt_stage_is_refused_and_an_option_of_that_name_is_not():
    with pytest.raises(tf2iree.Error, match="did you mean 'optimize'"):
        tf2iree.register_pass(type(probe("optimise")))
    with pytest.raises(tf2iree.Error, match="did you mean 'optimize'"):
        PassManager("tf-to-iree").insert_after("optimise", probe())

    @tf2iree.register_pass
    @dataclass(frozen=True)
    class Numbered(type(probe())):
        stage: int = 0

    PassManager("probe{stage=2}").run(read(CHAIN))


def test_the_flag_keeps_the_target(cli, dense_model, tmp_path):
    flags = ["--cpu=x86-64-v4", "--insert-after=optimize=cse", "--print-ir-before=kernels"]
    flags += ["--print-ir-after=select-cpu-kernels", "--timing", "-o", tmp_path / "out"]
    outcome = cli("compile", dense_model, *flags)
    assert "select-cpu-kernels{isa=avx512 features=avx512bw}" in outcome.err
    assert outcome.err.count("%  tf-lower-to-linalg") == outcome.err.count("%  cse") == 1
    assert "takes the form" in cli("opt", dense_model, "--insert-after=cse").err


def test_statistics_reasons_and_changes_are_printed(dense_model, capsys):
    watching = Instruments(statistics=True, explain=["optimize"], print_changed=True)
    manager = PassManager("tf-to-iree", watching)
    tf2iree.compile(dense_model, cpu="x86-64-v3", pipeline=manager)
    log = capsys.readouterr().err
    assert manager.rewrites["select-cpu-kernels"]["select_contraction"] >= 2
    assert "  select_contraction\n" in log
    assert "fold_scale declined nn.contract at network/hidden/MatMul" in log
    assert "select_winograd declined" not in log
    assert ("IR after tf-inline " in log, "IR after fold-padding " in log) == (True, False)
