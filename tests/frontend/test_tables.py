"""Tables and string variables, as they are saved."""

import numpy as np
import pytest
import tensorflow as tf

import tf2iree

WORDS, IDS = tf.TensorSpec([None], tf.string), tf.TensorSpec([None], tf.int64)
Index = tf.lookup.TextFileIndex


def traced(function, *specs):
    return tf.function(function, specs, autograph=False)


@pytest.fixture
def with_vocabulary(tmp_path):
    """A SavedModel that numbers the lines of a file, and the path of that file within it."""
    (tmp_path / "words.txt").write_text("a\t1.5\n", encoding="utf-8")
    file, module = str(tmp_path / "words.txt"), tf.Module()
    lines = tf.lookup.TextFileInitializer(
        file, tf.string, Index.WHOLE_LINE, tf.int64, Index.LINE_NUMBER, value_index_offset=2
    )
    columns = tf.lookup.TextFileInitializer(file, tf.string, 0, tf.float32, 1)
    module.tables = [tf.lookup.StaticHashTable(lines, -1), tf.lookup.StaticHashTable(columns, 0)]
    module.find = traced(lambda x: [each.lookup(x) for each in module.tables], WORDS)
    tf.saved_model.save(module, tmp_path / "model")
    return tmp_path / "model", tmp_path / "model" / "assets" / "words.txt"


def test_a_vocabulary_file_is_read_as_tensorflow_reads_it(with_vocabulary):
    model, file = with_vocabulary
    file.write_bytes("\ufeffé\t1\r\nb c\t-2e1\n b\t3".encode())
    words = ["é", "\ufeffé", "b c", " b", "b", "b c\t-2e1", "\ufeffé\t1", ""]
    ours, theirs = tf2iree.compile(model).load().find(words), tf.saved_model.load(model).find(words)
    assert [each.tolist() for each in ours] == [each.numpy().tolist() for each in theirs]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"a\t1\n\nb\t2\n", "line 2 is empty"),
        (b"a\t1\nb\n", "line 2 has no column 1"),
        (None, "is missing"),
    ],
)
def test_a_bad_vocabulary_file_is_named(with_vocabulary, contents, message):
    model, file = with_vocabulary
    file.write_bytes(contents) if contents else file.unlink()
    with pytest.raises(tf2iree.CompileError, match=rf"(?s)'words\.txt'.*{message}"):
        tf2iree.compile(model)


def test_no_file_outside_the_model_is_read(with_vocabulary, tmp_path):
    model, file = with_vocabulary
    file.unlink()
    file.symlink_to(tmp_path / "words.txt")
    with pytest.raises(tf2iree.CompileError, match="outside the model's folder"):
        tf2iree.compile(model)


@pytest.fixture(scope="module")
def stateful(tmp_path_factory):
    """Mutable tables and a string variable, saved, loaded and saved again."""
    module, lookup = tf.Module(), tf.lookup.experimental
    module.vectors = lookup.MutableHashTable(tf.string, tf.float32, [0.0, -1.0])
    module.vectors.insert(["a", "青"], [[1.0, 2.0], [3.0, 4.0]])
    module.dense = lookup.DenseHashTable(tf.int64, tf.int32, 9, -1, -2, initial_num_buckets=8)
    module.dense.insert(np.int64([5, 6, 7]), [50, 60, 70])
    module.dense.remove(np.int64([6]))
    module.log = tf.Variable(["", "b"])

    def update(new, old):
        module.vectors.insert(new, tf.fill([tf.size(new), 2], 7.0))
        module.vectors.remove(old)
        module.log.scatter_nd_update([[0]], module.log[:1] + new[0])
        return module.vectors.size()

    module.update = traced(update, WORDS, WORDS)
    module.find = traced(
        lambda x, n: [module.vectors.lookup(x), module.dense.lookup(n), module.log + ""], WORDS, IDS
    )
    first, second = tmp_path_factory.mktemp("first"), tmp_path_factory.mktemp("second")
    tf.saved_model.save(module, first)
    tf.saved_model.save(tf.saved_model.load(first), second)
    return tf2iree.compile(second), second


def found(model):
    return [np.asarray(each).tolist() for each in model.find(["a", "青", "c", ""], [5, 6, 7, 0])]


def test_mutable_tables_and_string_variables_change_as_in_tensorflow(stateful):
    ours, theirs = stateful[0].load(), tf.saved_model.load(stateful[1])
    for new, old in [(["c", "a", "c"], ["x"]), ([""], ["青", "a", "c", ""]), (["青"], ["a"])]:
        assert found(ours) == found(theirs)
        assert ours.update(new, old) == theirs.update(new, old).numpy()
    assert found(ours) == found(theirs)


def test_their_state_is_saved_and_survives_a_failed_call(stateful, tmp_path):
    model, other = stateful[0].load(), stateful[0].load()
    model.update(["c\0"], ["a"])
    before = found(model)
    with pytest.raises(tf2iree.Error, match="out of range"):
        model.update([], ["青"])
    model.variables.save(tmp_path / "state.npz")
    other.variables.restore(tmp_path / "state.npz")
    assert found(model) == found(other) == before
    assert other.variables["log"].numpy().tolist() == [b"c\0", b"b"]


def test_text_comes_in_any_usual_form_and_nothing_else_does(stateful):
    model = stateful[0].load()
    for words in (
        ["青"],
        ["青".encode()],
        np.array(["青"]),
        np.array(["青".encode()]),
        tf.constant(["青"]),
    ):
        assert model.find(words, [])[0].tolist() == [[3, 4]]
    for words in ([1], [None], [["a"], "b"], ["\ud800"], "a"):
        with pytest.raises(tf2iree.Error, match="must be string"):
            model.find(words, [])
