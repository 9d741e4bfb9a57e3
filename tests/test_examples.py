"""The examples, and the Python in the pages of the manual, run as they stand."""

import re
import runpy
import subprocess
import sysconfig
from pathlib import Path

import keras
import numpy as np
import pytest
import typer

import tf2iree
from tf2iree.cli import app
from tf2iree.tools import reference

ROOT = Path(__file__).parents[1]

pytestmark = pytest.mark.usefixtures("scratch_registry")


def run_example(name, capsys):
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"))
    return capsys.readouterr().out


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def save_files(page, folder):
    """Writes out the blocks whose first line names a file, and gives the other Python."""
    others = []
    for block in blocks(page, "(?:python|mlir)"):
        if name := re.match(r"(?:#|//) (\S+\.\w+)\n", block):
            (folder / name[1]).write_text(block)
        else:
            others.append(block)
    return others


def test_quickstart(capsys):
    with pytest.raises(SystemExit) as exit_info:
        run_example("quickstart", capsys)
    assert not exit_info.value.code
    assert "agrees with TensorFlow" in capsys.readouterr().out


def test_image_classifier(capsys):
    output = run_example("image_classifier", capsys)
    assert len(re.findall(r"^(\w+) .* \(it is \1\)$", output, re.MULTILINE)) == 5


def test_text_classifier(capsys):
    output = run_example("text_classifier", capsys)
    assert output.splitlines() == ["What a GREAT cast is good", "So dull... is bad"]


def test_streaming(capsys):
    first, second, whole = re.findall(r"\[(.*)\]", run_example("streaming", capsys))
    assert first.split() + second.split() == whole.split()
    assert [*map(float, whole.split())] == [1, 3, 6, 10, 14, 18, 22, 26, 30, 34]


def test_training(capsys):
    (weights,) = re.findall(r"weights: \[(.*)\]", run_example("training", capsys))
    assert [*map(float, weights.split())] == [1, -2, 0.5]


@pytest.mark.parametrize("page", ["write-a-pass.md", "add-an-op.md", "pipelines.md", "text.md"])
def test_the_python_of_a_page_runs_and_prints_what_it_says(
    page, dense_model, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "saved_model_dir").symlink_to(dense_model)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "page.py").write_text(source := "\n".join(save_files(page, tmp_path)))
    runpy.run_path("page.py")
    promised = re.findall(r"^print\(.*\)  # (.*)", source, re.MULTILINE)
    assert promised
    assert capsys.readouterr().out.splitlines() == promised


def test_the_weights_of_a_keras_model_are_swapped_as_the_manual_says():
    def make():
        layers = [keras.layers.Dense(3), keras.layers.Dropout(0.5), keras.layers.Dense(3)]
        return keras.Sequential([keras.Input((3,)), *layers])

    names = {"tf2iree": tf2iree, "network": make(), "retrained": make()}
    exec(blocks("state.md", "python")[1], names)
    x = np.ones((1, 3), np.float32)
    np.testing.assert_allclose(names["model"](x), names["retrained"](x), atol=1e-5)


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

    pages, readme = list(ROOT.glob("docs/*.md")), ROOT / "README.md"
    for page in [readme, *pages]:
        prose = re.sub(r"(`+).*?\1", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            assert not anchor or anchor in anchors(target), (page.name, file, anchor)
    listed = readme.read_text(encoding="utf-8")
    assert [page.name for page in pages if f"(docs/{page.name})" not in listed] == []


def test_the_lit_test_in_write_a_pass_holds(tmp_path):
    save_files("write-a-pass.md", tmp_path)
    with (tmp_path / "lit.cfg.py").open("a") as config:  # A checkout need not be installed.
        config.write(f"config.environment['PYTHONPATH'] = {str(ROOT)!r}\n")
    scripts = sysconfig.get_path("scripts")
    command = [Path(scripts, "lit"), "-v", "--path", scripts, tmp_path]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


def test_the_page_of_commands_has_every_flag():
    page = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    commands = typer.main.get_command(app).commands
    flags = {max(each.opts, key=len) for command in commands.values() for each in command.params}
    wanted = [*(f"`{name}" for name in commands), *(each for each in flags if each[0] == "-")]
    assert [each for each in wanted if each not in page] == []


@pytest.mark.parametrize(
    ("page", "name"), [("write-a-pass.md", "fuse_qkv.py"), ("add-an-op.md", "gated_dense.py")]
)
def test_a_page_shows_the_example_as_it_is(page, name):
    (shown,) = (each for each in blocks(page, "python") if each.startswith(f"# {name}"))
    example = (ROOT / "examples" / "plugin" / name).read_text()
    assert example.endswith(shown.partition("\n")[2])


def test_the_reference_pages_are_current():
    for name, page in reference.pages().items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == page, reference.__doc__
