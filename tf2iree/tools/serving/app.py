"""The routes, and the limits on what they take."""

from __future__ import annotations

import asyncio
import re
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

import orjson
import prometheus_client as prometheus
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from tf2iree.errors import Error
from tf2iree.tools.serving import methods
from tf2iree.tools.serving.batching import Batcher
from tf2iree.tools.serving.versions import Version, Versions

_PATH = re.compile(
    r"(?P<name>[^/:]+)(/versions/(?P<version>[0-9]{1,18})|/labels/(?P<label>[^/:]+))?"
    r"(:(?P<method>predict|classify|regress)|/(?P<metadata>metadata))?",
    re.IGNORECASE,
)
_FORM = "/v1/models/NAME[/versions/N][:predict|:classify|:regress|/metadata]"
_BODY_SECONDS = 30
"""A request holds its place in the queue while its body arrives."""


@dataclass(frozen=True)
class Limits:
    workers: int
    queue: int
    body_bytes: int
    batch_rows: int
    batch_seconds: float


class Service:
    def __init__(self, name: str, versions: Versions, limits: Limits) -> None:
        self._name, self._versions, self._limits = name, versions, limits
        self._codecs, self._admitted = ThreadPoolExecutor(limits.workers, "json"), 0
        self._registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        shared: dict[str, Any] = {"namespace": "tf2iree", "registry": registry}
        self._answered = prometheus.Counter(
            "requests", "Requests, by status.", ["method", "status"], **shared
        )
        self._seconds = prometheus.Histogram(
            "request_seconds", "Time to answer.", ["method"], **shared
        )
        waiting = prometheus.Gauge("requests_in_progress", "Requests that wait or run.", **shared)
        waiting.set_function(lambda: self._admitted)
        sizes = prometheus.Summary("requests_of_a_call", "Requests that share a call.", **shared)
        self._batcher = Batcher(
            limits.workers, limits.batch_rows, limits.batch_seconds, sizes.observe
        )

    def app(self) -> Starlette:
        routes = [
            Route("/v1/models/{path:path}", self._on_model, methods=["GET", "POST"]),
            Route("/health", self._health),
            Route("/metrics", self._metrics),
            Route("/monitoring/prometheus/metrics", self._metrics),
        ]
        return Starlette(routes=routes, exception_handlers={HTTPException: _refusal})

    async def _health(self, _: Request) -> Response:
        self._version(None)
        return _json({"status": "ok"})

    async def _metrics(self, _: Request) -> Response:
        text = prometheus.generate_latest(self._registry)
        return Response(text, media_type=prometheus.CONTENT_TYPE_LATEST)

    async def _on_model(self, request: Request) -> Response:
        path, start = _PATH.fullmatch(request.path_params["path"]), time.perf_counter()
        if path is None:
            raise HTTPException(400, f"the path must be {_FORM}")
        method = (path["method"] or path["metadata"] or "status").lower()
        try:
            response = await self._answer(request, path, method)
        except HTTPException as error:
            response = _refusal(request, error)
        except Error as error:
            response = _json({"error": str(error)}, 413 if isinstance(error, MemoryError) else 400)
        self._answered.labels(method, response.status_code).inc()
        self._seconds.labels(method).observe(time.perf_counter() - start)
        return response

    async def _answer(self, request: Request, path: re.Match[str], method: str) -> Response:
        if path["name"] != self._name:
            raise HTTPException(404, f"there is no model {path['name']!r}; this is {self._name!r}")
        if path["label"]:
            raise HTTPException(404, f"no version has the label {path['label']!r}; give its number")
        if request.method != (wanted := "POST" if path["method"] else "GET"):
            raise HTTPException(405, f"{method} needs {wanted}", {"Allow": wanted})
        number = int(path["version"]) if path["version"] else None
        if method == "status":
            found = [each for each in self._versions.all.values() if number in (None, each.number)]
            return _json(
                {
                    "model_version_status": [
                        each.status() for each in found or [self._version(number)]
                    ]
                }
            )
        if method == "metadata":
            return _json(self._version(number).metadata(self._name))
        if self._admitted >= self._limits.workers + self._limits.queue:
            raise HTTPException(503, "the queue is full; try again soon", {"Retry-After": "1"})
        self._admitted += 1
        try:
            return await self._call(request, self._version(number), method)
        finally:
            self._admitted -= 1

    async def _call(self, request: Request, version: Version, method: str) -> Response:
        body, aside = await self._body(request), asyncio.get_running_loop().run_in_executor
        parsed = await aside(self._codecs, methods.read_request, method, body, version.signatures)
        results = await self._batcher.call(parsed.signature, parsed.inputs)
        return await aside(self._codecs, lambda: _json(parsed.answer(results)))

    def _version(self, number: int | None) -> Version:
        version = self._versions.latest if number is None else self._versions.all.get(number)
        if number is None and version is None:
            raise HTTPException(503, f"no version of {self._name!r} is loaded")
        if version is None or version.failure:
            raise HTTPException(404, f"version {number} of {self._name!r} is not loaded")
        return version

    async def _body(self, request: Request) -> bytes:
        most, body = self._limits.body_bytes, bytearray()
        too_large = HTTPException(413, f"the body is over the limit of {most} bytes")
        if int(request.headers.get("content-length", 0)) > most:
            raise too_large
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > most:
                        raise too_large
        except (TimeoutError, ClientDisconnect):
            raise HTTPException(408, f"the body did not arrive within {_BODY_SECONDS} s") from None
        return bytes(body)


def _refusal(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    is_bare = error.detail == HTTPStatus(error.status_code).phrase
    detail = f"{error.detail}: {request.method} {request.url.path}" if is_bare else error.detail
    response = _json({"error": detail}, error.status_code)
    response.headers.update(error.headers or {})
    return response


def _json(document: object, status: int = 200) -> Response:
    text = orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)
    return Response(text, status, media_type="application/json")
