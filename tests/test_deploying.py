"""The examples of deploying run as they stand: in C, in a browser and against the server."""

import contextlib
import functools
import http.server
import runpy
import shutil
import sys
import threading
from pathlib import Path

import pytest
from programs import output_of
from servers import serving


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    source = Path(__file__).parents[1] / "examples" / "deploying"
    copy = shutil.copytree(source, tmp_path_factory.mktemp("deploying"), dirs_exist_ok=True)
    with contextlib.chdir(copy):
        runpy.run_path("export.py")
    return copy


@pytest.mark.parametrize(
    "library", ["stripes/stripes.o -lm", "-Lstripes -lstripes -Wl,-rpath,stripes"]
)
def test_the_c_program(folder, library):
    output_of(
        "gcc",
        "-Wall",
        "-Werror",
        "classify.c",
        "-Istripes",
        *library.split(),
        "-pthread",
        cwd=folder,
    )
    assert output_of("./a.out", cwd=folder).split() == ["horizontal", "vertical"]


def test_the_page(folder):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = output_of(
            *("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--no-proxy-server"),
            *("--disable-background-networking", f"--user-data-dir={folder / 'profile'}"),
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            *(
                "--virtual-time-budget=30000",
                "--dump-dom",
                f"http://127.0.0.1:{server.server_port}",
            ),
            cwd=folder,
        )
        server.shutdown()
    assert "<output>vertical</output>" in page


def test_the_client(folder):
    with serving(folder / "versions", "--name=stripes") as server:
        lines = output_of(sys.executable, "client.py", server.url, cwd=folder)
    assert lines.split() == ["horizontal", "vertical"]
