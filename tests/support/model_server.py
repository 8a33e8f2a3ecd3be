"""A model on the loopback interface, in five APIs. It refuses a request that does not answer each call once."""

import contextlib
import http.server
import json
import struct
import threading
import zlib

from support import providers


def found(value, wanted):
    """What `wanted` gives for each dict in `value`, in order."""
    if isinstance(value, dict) and (own := wanted(value)) is not None:
        return [own]
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [own for child in children for own in found(child, wanted)]


def having(key, kind=None):
    return lambda part: part.get(key) if kind in (None, part.get("type"), part.get("role")) else None


def inside(outer, key):
    return lambda part: part[outer][key] if outer in part else None


# The end of its path, its responses and events, and the ids of the calls and of the results in a request.
APIS = {
    "chat/completions": ("chat", having("id", "function"), having("tool_call_id", "tool")),
    "/responses": (
        "responses",
        having("call_id", "function_call"),
        having("call_id", "function_call_output"),
    ),
    "/messages": ("anthropic", having("id", "tool_use"), having("tool_use_id", "tool_result")),
    "enerateContent": ("gemini", inside("functionCall", "id"), inside("functionResponse", "id")),
    "/converse": ("bedrock", inside("toolUse", "toolUseId"), inside("toolResult", "toolUseId")),
}


def server_sent(event):
    return (
        f"event: {event['type']}\n" if "type" in event else ""
    ).encode() + f"data: {json.dumps(event)}\n\n".encode()


def amazon_frame(event):
    ((name, body),) = event.items()
    pairs = {b":event-type": name.encode(), b":message-type": b"event"}
    headers = b"".join(
        bytes([len(key)]) + key + struct.pack(">BH", 7, len(value)) + value for key, value in pairs.items()
    )
    payload = json.dumps(body).encode()
    frame = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame += struct.pack(">I", zlib.crc32(frame)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        name, call_id, result_id = next(api for path, api in APIS.items() if path in self.path)
        history = request.get("messages") or request.get("input") or request["contents"]
        calls, results = found(history, call_id), found(history, result_id)
        if not (calls == results == self.server.made):
            return self.answer(
                400, "application/json", json.dumps({"error": {"message": f"{calls} {results}"}}).encode()
            )
        said = self.server.script[len(self.server.requests)]
        self.server.requests.append(request)
        self.server.made += [id for id, *_ in said.numbered_calls()]
        whole, events = providers.PROVIDERS[name]
        if not (request.get("stream") or "stream" in self.path):
            return self.answer(200, "application/json", json.dumps(whole(said)).encode())
        frame = amazon_frame if name == "bedrock" else server_sent
        return self.answer(200, "text/event-stream", b"".join(map(frame, events(said))))

    def answer(self, status, content_type, body):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(*script):
    """It says each of `script` in turn, and keeps the `requests`."""
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.requests, server.made = script, [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
