"""Runs `tf2iree serve` in a process of its own, on a free port of the loopback address."""

import contextlib
import http.client
import json
import subprocess
import sys
import urllib.parse
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Server:
    process: subprocess.Popen
    url: str

    def connect(self):
        return http.client.HTTPConnection(urllib.parse.urlsplit(self.url).netloc, timeout=60)

    def ask(self, path, document=None):
        """Gives the status and the body. Most paths are relative to the model's."""
        is_whole = path.startswith(("/v1", "/health", "/metrics", "/monitoring"))
        path = path if is_whole else urllib.parse.urlsplit(self.url).path + path
        body = document if isinstance(document, bytes | None) else json.dumps(document)
        with contextlib.closing(self.connect()) as connection:
            connection.request("GET" if body is None else "POST", path, body)
            response = connection.getresponse()
            is_json = response.headers["content-type"] == "application/json"
            return response.status, (json.loads if is_json else bytes.decode)(response.read())


@contextlib.contextmanager
def serving(*arguments):
    command = [sys.executable, "-m", "tf2iree", "serve", "--port=0", *map(str, arguments)]
    root = Path(__file__).parents[1]
    with subprocess.Popen(command, cwd=root, stderr=subprocess.PIPE, text=True) as process:
        try:
            lines = []
            while not (line := process.stderr.readline()).startswith("Serving "):
                assert line, "".join(lines)
                lines.append(line)
            yield Server(process, line.split()[1])
        finally:
            process.kill()
