"""Listens, looks for new versions, and ends on a signal once its requests are answered."""

from __future__ import annotations

import logging
import signal
import socket
import threading
import time

import uvicorn

from tf2iree.errors import InvalidValueError
from tf2iree.tools.serving.app import Limits, Service
from tf2iree.tools.serving.versions import Versions

_POLL_SECONDS = 1
_BACKLOG = 2048


def serve(name: str, versions: Versions, limits: Limits, host: str, port: int) -> None:
    listener = _listen(host, port)
    if versions.is_folder:
        threading.Thread(target=_watch, args=[versions], daemon=True).start()
    app = Service(name, versions, limits).app()
    server = uvicorn.Server(
        uvicorn.Config(app, log_level="warning", lifespan="off", backlog=_BACKLOG)
    )
    for number in (signal.SIGINT, signal.SIGTERM):  # Uvicorn raises it again once it has ended.
        signal.signal(number, server.handle_exit)
    address = f"[{host}]" if ":" in host else host
    url = f"http://{address}:{listener.getsockname()[1]}/v1/models/{name}"
    logging.getLogger("tf2iree.serve").info("Serving %s", url)
    server.run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        reason = str(error.strerror).partition(" (while")[0]
        raise InvalidValueError(f"cannot listen on {host}, port {port}: {reason}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Connections inherit it.
    return listener


def _watch(versions: Versions) -> None:
    while True:
        time.sleep(_POLL_SECONDS)
        versions.refresh()
