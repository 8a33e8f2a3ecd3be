"""The end of each `--help`. A command's examples work as they stand, one after the other."""

_SCHEMA = """echo '{"properties": {"n": {"type": "integer"}}, "required": ["n"]}' > demo-schema.json"""
_PIPELINE = "echo '- {op: search, params: {query: {type: query}}, output: urls}' > demo-pipeline.yaml"
_EXAMPLES = {
    "results": [
        _SCHEMA,
        """echo '{"key": "a", "response": {"candidates": [{"content": {"parts": [{"text": "{n: 3}"}]}}]}}' """
        "> demo-results.jsonl",
        "fastcoerce results demo-results.jsonl --schema demo-schema.json",
    ],
    "parse": ["""echo '{"items": [{"id": 7}]}' | fastcoerce parse --path 'items[0].id'"""],
    "render": [
        """echo '{"id": 7}' | fastcoerce render '{"url": "/issues/${item.id}"}' --lines""",
        """echo '{"ids": [4, 5]}' | fastcoerce render '{"id": "${item}"}' --context - --items '${ids}'""",
    ],
    "coerce": [
        _SCHEMA,
        """echo '{"n": "12"}' | fastcoerce coerce --schema demo-schema.json --explain""",
        """echo '{"reply": "It is {n: 3}"}' | """
        "fastcoerce coerce --schema demo-schema.json --lines --from reply --extract",
    ],
    "extract": [
        """echo "Here you are: {'n': 12,}" | fastcoerce extract""",
        _SCHEMA,
        """echo 'First {"n": "1"}, then {"n": 2}' | fastcoerce extract --schema demo-schema.json --all""",
    ],
    "check": [_PIPELINE, "fastcoerce check demo-pipeline.yaml --mermaid"],
    "run": [
        _PIPELINE,
        """echo 'def search(query): return ["https://example.com/" + query]' > demo_steps.py""",
        "fastcoerce run demo-pipeline.yaml --functions demo_steps.py query=tides",
    ],
    "mcp": ["fastcoerce mcp -- uvx mcp-server-git"],
}
_FILES = """
No FILE, or -, is standard input. Files may be UTF-8 or UTF-16, with or without a BOM.
Exit status: 0, 1 for bad data, 2 for bad usage or a job that did not finish."""


def _listed(examples: list[str]) -> str:
    return "\n  ".join(["examples:", *examples]) + "\n"


OVERVIEW = (
    _listed([_EXAMPLES[command][0] for command in ("parse", "render", "extract", "mcp")])
    + "\nFor more, run fastcoerce COMMAND --help."
    + _FILES
)


def epilog(command: str) -> str:
    return _listed(_EXAMPLES[command]) + ("" if command == "mcp" else _FILES)
