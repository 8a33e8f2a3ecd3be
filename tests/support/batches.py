"""Lines of each provider's batch files."""

import json

from support import providers


def openai(id, said, body=providers.chat):
    return {"id": "b", "custom_id": id, "response": {"status_code": 200, "body": body(said)}, "error": None}


def failed(id, status, **error):
    return {
        "id": "b",
        "custom_id": id,
        "response": {"status_code": status, "body": {"error": {"message": "No."} | error}},
        "error": None,
    }


def request(id):
    return {
        "custom_id": id,
        "method": "POST",
        "url": "/v1/chat/completions",
        "body": {"model": "m", "messages": []},
    }


SHAPES = {
    "chat": openai,
    "responses": lambda id, said: openai(id, said, providers.responses),
    "anthropic": lambda id, said: {
        "custom_id": id,
        "result": {"type": "succeeded", "message": providers.anthropic(said)},
    },
    "gemini": lambda id, said: {"key": id, "response": providers.gemini(said)},
    "vertex": lambda id, said: {
        "key": id,
        "status": "",
        "processed_time": "t",
        "request": {"contents": []},
        "response": providers.gemini(said),
    },
    "bedrock": lambda id, said: {
        "recordId": id,
        "modelInput": {"messages": []},
        "modelOutput": providers.bedrock(said),
    },
}


def as_lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values).encode()


def read_lines(data):
    return [
        json.loads(line) for line in (data if isinstance(data, bytes) else data.read_bytes()).splitlines()
    ]
