"""What each provider would send for one reply, whole and as events."""

import json
from dataclasses import dataclass


@dataclass
class Said:
    """A reply. A call is a name and the text of its arguments. `stop` is "normal", "length" or "filter"."""

    text: str = ""
    calls: tuple = ()
    reasoning: str = ""
    stop: str = "normal"

    def reason(self, normal, length, filtered):
        return {"normal": normal, "length": length, "filter": filtered}[self.stop]

    def numbered_calls(self):
        return [(f"call_{number}", name, text) for number, (name, text) in enumerate(self.calls)]


def in_threes(text):
    return [text[at : at + 3] for at in range(0, len(text), 3)]


def as_object(text):
    """Providers that send an object send an empty one for arguments that are cut off."""
    try:
        return json.loads(text)
    except ValueError:
        return {}


def chat(said):
    calls = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": text}}
        for id, name, text in said.numbered_calls()
    ]
    message = {
        "role": "assistant",
        "content": said.text or None,
        "reasoning_content": said.reasoning,
        "tool_calls": calls,
    }
    choice = {
        "index": 0,
        "message": message,
        "finish_reason": said.reason("stop", "length", "content_filter"),
    }
    usage = {"prompt_tokens": 20, "completion_tokens": 7, "total_tokens": 27}
    return {
        "id": "c",
        "object": "chat.completion",
        "created": 1,
        "model": "m",
        "choices": [choice],
        "usage": usage,
    }


def chat_events(said, cut=in_threes):
    deltas = [{"role": "assistant"}, *({"reasoning_content": piece} for piece in cut(said.reasoning))]
    deltas += [{"content": piece} for piece in cut(said.text)]
    for index, (id, name, text) in enumerate(said.numbered_calls()):
        start = {"index": index, "id": id, "type": "function", "function": {"name": name, "arguments": ""}}
        deltas += [{"tool_calls": [start]}]
        deltas += [
            {"tool_calls": [{"index": index, "function": {"arguments": piece}}]} for piece in cut(text)
        ]
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    choices += [{"index": 0, "delta": {}, "finish_reason": said.reason("stop", "length", "content_filter")}]
    return [
        {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]}
        for choice in choices
    ]


def responses(said):
    output = [{"type": "reasoning", "id": "r", "summary": [{"type": "summary_text", "text": said.reasoning}]}]
    content = [{"type": "output_text", "text": said.text, "annotations": []}]
    output += [{"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}]
    output += [
        {"type": "function_call", "id": "f", "call_id": id, "name": name, "arguments": text}
        for id, name, text in said.numbered_calls()
    ]
    reason = said.reason(None, "max_output_tokens", "content_filter")
    return {
        "id": "r", "object": "response", "created_at": 1, "model": "m", "output": output,
        "status": "incomplete" if reason else "completed", "incomplete_details": reason and {"reason": reason},
        "parallel_tool_calls": True, "tool_choice": "auto", "tools": [],
        "usage": {"input_tokens": 20, "output_tokens": 7, "total_tokens": 27},
    }  # fmt: skip


def responses_events(said, cut=in_threes):
    whole = responses(said)
    events = [{"type": "response.created", "response": whole | {"output": [], "status": "in_progress"}}]
    texts = [("reasoning_summary_text", said.reasoning), ("output_text", said.text)]
    texts += [("function_call_arguments", text) for _, text in said.calls]
    for index, (item, (kind, text)) in enumerate(zip(whole["output"], texts, strict=True)):
        at = {"output_index": index, "item_id": item["id"], "content_index": 0, "summary_index": 0}
        empty = {key: type(item[key])() for key in ("summary", "content", "arguments") if key in item}
        events += [{"type": "response.output_item.added", "item": item | empty} | at]
        if kind == "output_text":
            events += [
                {"type": "response.content_part.added", "part": item["content"][0] | {"text": ""}} | at
            ]
        events += [
            {"type": f"response.{kind}.delta", "delta": piece, "logprobs": []} | at for piece in cut(text)
        ]
        events += [{"type": "response.output_item.done", "item": item} | at]
    events += [{"type": f"response.{whole['status']}", "response": whole}]
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


def anthropic(said):
    content = [
        {"type": "thinking", "thinking": said.reasoning, "signature": "s"},
        {"type": "text", "text": said.text},
    ]
    content += [
        {"type": "tool_use", "id": id, "name": name, "input": as_object(text)}
        for id, name, text in said.numbered_calls()
    ]
    return {
        "id": "m", "type": "message", "role": "assistant", "model": "m", "content": content,
        "stop_reason": said.reason("end_turn", "max_tokens", "refusal"),
        "usage": {"input_tokens": 15, "cache_read_input_tokens": 5, "output_tokens": 7},
    }  # fmt: skip


def anthropic_events(said, cut=in_threes):
    whole = anthropic(said)
    events = [{"type": "message_start", "message": whole | {"content": [], "stop_reason": None}}]
    texts = [("thinking", "thinking", said.reasoning), ("text", "text", said.text)]
    texts += [("input_json", "partial_json", text) for _, text in said.calls]
    for index, (block, (kind, key, text)) in enumerate(zip(whole["content"], texts, strict=True)):
        empty = {"input": {}} if kind == "input_json" else {key: ""}
        events += [{"type": "content_block_start", "index": index, "content_block": block | empty}]
        events += [
            {"type": "content_block_delta", "index": index, "delta": {"type": f"{kind}_delta", key: piece}}
            for piece in cut(text)
        ]
        events += [{"type": "content_block_stop", "index": index}]
    end = {
        "type": "message_delta",
        "delta": {"stop_reason": whole["stop_reason"]},
        "usage": {"output_tokens": 7},
    }
    return [*events, end, {"type": "message_stop"}]


def _gemini(parts, **rest):
    return {"candidates": [{"content": {"role": "model", "parts": parts}, **rest}]}


def _gemini_parts(said, cut):
    parts = [{"text": piece, "thought": True} for piece in cut(said.reasoning)] + [
        {"text": piece} for piece in cut(said.text)
    ]
    return parts + [
        {"functionCall": {"id": id, "name": name, "args": as_object(text)}}
        for id, name, text in said.numbered_calls()
    ]


def gemini(said):
    whole = _gemini(
        _gemini_parts(said, lambda text: [text]), finishReason=said.reason("STOP", "MAX_TOKENS", "SAFETY")
    )
    return whole | {
        "usageMetadata": {"promptTokenCount": 20, "candidatesTokenCount": 4, "thoughtsTokenCount": 3}
    }


def gemini_events(said, cut=in_threes):
    end = _gemini([{"text": ""}], finishReason=said.reason("STOP", "MAX_TOKENS", "SAFETY"))
    return [*(_gemini([part]) for part in _gemini_parts(said, cut)), end]


def bedrock(said):
    content = [{"reasoningContent": {"reasoningText": {"text": said.reasoning}}}, {"text": said.text}]
    content += [
        {"toolUse": {"toolUseId": id, "name": name, "input": as_object(text)}}
        for id, name, text in said.numbered_calls()
    ]
    return {
        "output": {"message": {"role": "assistant", "content": content}},
        "stopReason": said.reason("end_turn", "max_tokens", "guardrail_intervened"),
        "usage": {"inputTokens": 20, "outputTokens": 7},
    }


def bedrock_events(said, cut=in_threes):
    blocks = [
        (None, [{"reasoningContent": {"text": piece}} for piece in cut(said.reasoning)]),
        (None, [{"text": piece} for piece in cut(said.text)]),
    ]
    for id, name, text in said.numbered_calls():
        blocks += [
            (
                {"toolUse": {"toolUseId": id, "name": name}},
                [{"toolUse": {"input": piece}} for piece in cut(text)],
            )
        ]
    events = [{"messageStart": {"role": "assistant"}}]
    for index, (start, deltas) in enumerate(blocks):
        events += [{"contentBlockStart": {"contentBlockIndex": index, "start": start}}] if start else []
        events += [{"contentBlockDelta": {"contentBlockIndex": index, "delta": delta}} for delta in deltas]
        events += [{"contentBlockStop": {"contentBlockIndex": index}}]
    return [*events, {"messageStop": {"stopReason": bedrock(said)["stopReason"]}}]


def _ollama(done_reason=None, **message):
    return {
        "model": "m",
        "done": bool(done_reason),
        "done_reason": done_reason,
        "message": {"role": "assistant", "content": ""} | message,
    }


def _ollama_calls(said):
    return [
        {"id": id, "function": {"name": name, "arguments": as_object(text)}}
        for id, name, text in said.numbered_calls()
    ]


def ollama(said):
    whole = _ollama(
        said.reason("stop", "length", "unload"),
        content=said.text,
        thinking=said.reasoning,
        tool_calls=_ollama_calls(said),
    )
    return whole | {"prompt_eval_count": 20, "eval_count": 7}


def ollama_events(said, cut=in_threes):
    events = [_ollama(thinking=piece) for piece in cut(said.reasoning)] + [
        _ollama(content=piece) for piece in cut(said.text)
    ]
    return [
        *events,
        *(_ollama(tool_calls=[call]) for call in _ollama_calls(said)),
        _ollama(ollama(said)["done_reason"]),
    ]


PROVIDERS = {
    whole.__name__: (whole, events)
    for whole, events in [
        (chat, chat_events), (responses, responses_events), (anthropic, anthropic_events),
        (gemini, gemini_events), (bedrock, bedrock_events), (ollama, ollama_events),
    ]
}  # fmt: skip
