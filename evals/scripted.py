"""An OpenAI-compatible endpoint on loopback, with scripted replies."""

import json
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

Json = dict[str, Any]


def completion(
    calls: Sequence[Json] = (),
    content: str | None = None,
    finish: str = "tool_calls",
    model: str = "gpt-5-mini",
    **usage: object,
) -> Json:
    tool_calls = [
        {
            "id": f"call_{at}",
            "type": "function",
            "function": {
                "name": call["name"],
                "arguments": call["args"] if isinstance(call["args"], str) else json.dumps(call["args"]),
            },
        }
        for at, call in enumerate(calls)
    ]
    message = {"role": "assistant", "content": content} | ({"tool_calls": tool_calls} if calls else {})
    return {
        "id": "reply",
        "object": "chat.completion",
        "created": 0,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100, **usage},
    }


class ModelServer:
    key = "sk-test-0123456789abcdef"

    def __init__(self) -> None:
        self.replies: list[tuple[int, Json]] = []
        self.bodies: list[bytes] = []
        self.headers: list[Message] = []
        self.paths: list[str] = []
        self.times: list[float] = []
        outer = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def do_POST(self) -> None:
                outer.bodies.append(self.rfile.read(int(self.headers["content-length"])))
                outer.times.append(time.perf_counter())
                outer.headers.append(self.headers)
                outer.paths.append(self.path)
                status, body = outer.reply_to(outer.bodies[-1])
                data = json.dumps(body).encode()
                self.send_response(status)
                self.send_header("content-type", "application/json")
                self.send_header("content-length", str(len(data)))
                self.send_header("retry-after-ms", "1")
                self.end_headers()
                self.wfile.write(data)

            def handle(self) -> None:
                with suppress(ConnectionError):
                    super().handle()

            def log_message(self, *_: Any) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def reply_to(self, body: bytes) -> tuple[int, Json]:
        return self.replies.pop(0) if self.replies else (400, {"error": {"message": "no reply"}})

    @property
    def requests(self) -> list[Json]:
        return [json.loads(body) for body in self.bodies]

    def say(self, *turns: list[Json] | Json | tuple[int, Json]) -> None:
        """A turn is a list of calls, a whole completion, or a status and a body."""
        for turn in turns:
            self.replies.append(
                turn if isinstance(turn, tuple) else (200, completion(turn) if isinstance(turn, list) else turn)
            )

    def told(self, request: int = -1) -> str:
        return "\n".join(message["content"] or "" for message in json.loads(self.bodies[request])["messages"])

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
