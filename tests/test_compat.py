import pytest
import tensorflow as tf

import tf2iree
from tf2iree import compat

PIPELINE_OF_2019 = (
    "tf-saved-model-delete-unused-funcs",
    "tf-executor-graph-pruning",
    "tf-standard-pipeline",
    "canonicalize",
    "tf-functional-control-flow-to-cfg",
    "inline",
    "tf-saved-model-delete-unused-funcs",
    "canonicalize",
    "xla-legalize-tf{allow-partial-conversion=true}",
    "canonicalize",
    "tf-saved-model-optimize-global-tensors",
    "iree-tf-saved-model-adopt-exports",
)
COUNT = [tf.TensorSpec([], tf.int32)]


class Loops(tf.Module):
    def __init__(self):
        self.position, self.velocity = tf.Variable([1.0, -2.0]), tf.Variable([0.5, 0.0])
        self.step = tf.Variable(0.1)

    @tf.function(input_signature=COUNT)
    def collatz(self, n):
        steps = 0
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            steps += 1
        return steps

    @tf.function(input_signature=COUNT)
    def advance(self, steps):
        for _ in tf.range(steps):
            self.velocity.assign_sub(self.step * self.position)
            self.position.assign_add(self.step * self.velocity)
        return self.position.read_value()


@pytest.fixture(scope="module")
def loops(tmp_path_factory):
    path = tmp_path_factory.mktemp("loops")
    tf.saved_model.save(Loops(), str(path))
    return path


@pytest.mark.parametrize("pipeline", [PIPELINE_OF_2019, compat.TF_IMPORT_PASS_PIPELINE])
@pytest.mark.parametrize("model", ["dense_model", "loops"])
def test_the_pipeline_gives_tensorflows_answers(request, model, pipeline):
    path = request.getfixturevalue(model)
    artifact = compat.tf_compile_saved_model(path, pass_pipeline=pipeline)
    report = tf2iree.verify(path, artifact)
    assert report, report
    assert set(tf2iree.load(artifact).variables) == (
        {"position", "velocity"} if model == "loops" else set()
    )


@pytest.mark.parametrize("pipeline", [PIPELINE_OF_2019, compat.TF_IMPORT_PASS_PIPELINE])
def test_the_pipeline_gives_plain_linalg(dense_model, pipeline):
    text = compat.tf_load_saved_model(dense_model, pass_pipeline=pipeline).to_asm()
    assert "linalg." in text
    assert not [each for each in ('"tf.', '"nn.', "tf_saved_model", "stream.") if each in text]


def test_step_by_step(loops, capsys):
    context = compat.Context()
    raw = compat.tf_load_saved_model(loops, context, ["collatz"], pass_pipeline=()).to_asm()
    assert "While" in raw
    assert '"advance"' not in raw
    module = context.parse_asm(raw)
    module.run_pass_pipeline(compat.TF_IMPORT_PASS_PIPELINE)
    lowered = module.to_asm()
    assert tf2iree.load(module.compile_to_sequencer_blob(print_mlir=True)).collatz(27) == 111
    assert "IR after record-target" in capsys.readouterr().err
    assert module.to_asm() == lowered
    options = compat.CompileOptions(compat.OutputFormat.MLIR_TEXT)
    assert b"vm.export @collatz" in module.compile_to_sequencer_blob(options=options)


def test_a_module_written_by_hand_can_be_loaded():
    module = compat.Context().parse_asm("""
        func.func @twice(%x: tensor<2xf32>) -> tensor<2xf32> attributes {iree.module.export} {
          %0 = arith.addf %x, %x : tensor<2xf32>
          return %0 : tensor<2xf32>
        }""")
    assert tf2iree.load(module.compile_to_sequencer_blob()).twice([1, 2]).tolist() == [2, 4]


def test_backends(dense_model):
    artifact = compat.tf_compile_saved_model(dense_model, target_backends=["cuda"])
    with pytest.raises(tf2iree.Error, match="compiled for cuda"):
        tf2iree.load(artifact, device="cpu")
    with pytest.raises(ValueError, match="takes one of llvm-cpu, vulkan-spirv, cuda"):
        compat.tf_compile_saved_model(dense_model, target_backends=["interpreter"])


def test_constants():
    assert compat.HAS_TENSORFLOW
    assert compat.TF_IMPORT_PASS_PIPELINE[-1] == "iree-tf-saved-model-adopt-exports"
