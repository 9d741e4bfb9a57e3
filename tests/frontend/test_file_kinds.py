"""Archives are unpacked, and a file that is no model is called what it is."""

import gzip
import io
import pickle
import shutil
import tarfile
import zipfile

import numpy as np
import pytest
import tensorflow as tf

import tf2iree
from tf2iree.frontend import archives

from .models import read, saved, scaler

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return saved(scaler(), tmp_path_factory.mktemp("kinds") / "export" / "7")


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return data.getvalue()


def tar_with_a_link():
    data, link = io.BytesIO(), tarfile.TarInfo("model")
    link.type, link.linkname = tarfile.SYMTYPE, ".."
    with tarfile.open(fileobj=data, mode="w") as archive:
        archive.addfile(link)
    return data.getvalue()


@pytest.mark.parametrize("form", ["zip", "gztar", "tar"])
def test_an_archive_is_read_like_its_folder_whatever_its_name(folder, tmp_path, form):
    made = shutil.make_archive(str(tmp_path / "model"), form, folder.parents[1])
    path = shutil.move(made, tmp_path / "download")
    assert str(read(path)) == str(read(folder))
    cut = tmp_path / made
    cut.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(tf2iree.Error, match="cut short"):
        read(cut)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("model.pb", b"\x1c\0\0\0TFL3\x14\0", r"LiteRT model \(\.tflite\)"),
        ("model.onnx", b"", "ONNX model"),
        ("model.pb", b"\x08\x07\x12\x07pytorch\x1a\x031.9", "ONNX model"),
        ("model.h5", POINTER, "git lfs pull"),
        ("model.pbtxt", POINTER, "git lfs pull"),
        ("model.keras", b"\n\n<!DOCTYPE html>\n<html>", "web page"),
        ("model.keras", zipped({"config.json": "{}" * 99})[:60], "cut short"),
        ("model.pb", b"", "is empty"),
        ("model.pkl", pickle.dumps({"a": 1}), "Python pickle"),
        ("model.pt", zipped({"archive/data.pkl": b""}), "PyTorch"),
        ("weights.npz", zipped({"a.npy": b""}), "only NumPy arrays"),
        ("model.json", b'{"format": "x", "modelTopology": {"class_name": 1}}', "TensorFlow.js"),
        ("model.json", b'{"class_name": "Sequential"}', "architecture without weights"),
        ("labels.pbtxt", b"# Cats.\nitem {\n id: 1\n}", "label map"),
        ("model.pb.gz", gzip.compress(b"graph"), "unpack it first"),
        ("model.ckpt.index", b"", "only a checkpoint"),
        ("model.zip", zipped({"notes.txt": ""}), "no SavedModel.*It holds notes.txt"),
        ("model.zip", zipped({"a/saved_model.pb": "", "b/saved_model.pb": ""}), "several.* a, b"),
        ("model.zip", zipped({"../saved_model.pb": ""}), "leads out of its folder"),
        ("model.tar", tar_with_a_link(), "a link or a device"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_another_kind_is_named(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(tf2iree.Error, match=message):
        read(tmp_path / name)


def test_an_archive_may_not_unpack_to_any_size(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "_BYTES_ALWAYS_ALLOWED", 2**20)
    (tmp_path / "bomb.zip").write_bytes(zipped({"saved_model.pb": bytes(2**21)}))
    with pytest.raises(tf2iree.Error, match="more than its limit of 1 MiB"):
        read(tmp_path / "bomb.zip")


def test_a_checkpoint_of_tf2_has_no_graph(folder, tmp_path):
    prefix = tf.train.Checkpoint(v=tf.Variable(np.ones(2))).save(str(tmp_path / "ckpt"))
    for path in (prefix, tmp_path, tmp_path / "checkpoint", f"{prefix}.data-00000-of-00001"):
        with pytest.raises(tf2iree.Error, match="only a checkpoint"):
            read(path)
    with pytest.raises(tf2iree.Error, match="only the weights of a SavedModel"):
        read(folder / "variables")


def test_weights_that_git_lfs_has_not_fetched_are_named(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "variables" / "variables.data-00000-of-00001").write_bytes(POINTER)
    with pytest.raises(tf2iree.Error, match=r"data-00000-of-00001' is a Git LFS pointer"):
        read(copy)
