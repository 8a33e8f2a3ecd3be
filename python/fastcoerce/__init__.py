"""Fast, exact coercion of the values that workflow steps and LLM agents pass as text."""

from fastcoerce import _core
from fastcoerce._core import (
    DEFAULT_MAX_JSON_SIZE,
    RECOMMENDED,
    Coercer,
    Condition,
    JsonStream,
    Params,
    Resolution,
    __version__,
    batch_items,
    cache_clear,
    cache_configure,
    cache_info,
    coerce_args,
    coerce_declared,
    diagnose_json,
    extract_json,
    extract_variables,
    find_json,
    for_display,
    has_templates,
    is_simple_template,
    lookup,
    parse_json_or_original,
    resolve,
    scan,
    try_parse_json,
)

# `typing` alone takes longer to import than the whole core, so names that need it load on first use.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from fastcoerce._errors import CoercionError, Error, SchemaError, TemplateError
    from fastcoerce._parser import Parser, ReplyStream
    from fastcoerce._records import (
        CacheInfo,
        Candidate,
        Change,
        FailureKind,
        Fault,
        JsonProblem,
        LenientOption,
        Reference,
        Report,
        Segment,
    )
    from fastcoerce._script_output import merge_script_output
    from fastcoerce._toolbox import Toolbox, TurnStream
    from fastcoerce._turn import ToolCall, Turn
else:
    _LAZY = {
        "CacheInfo": "_records",
        "Candidate": "_records",
        "Change": "_records",
        "CoercionError": "_errors",
        "Error": "_errors",
        "FailureKind": "_records",
        "Fault": "_records",
        "JsonProblem": "_records",
        "LenientOption": "_records",
        "Parser": "_parser",
        "Reference": "_records",
        "ReplyStream": "_parser",
        "Report": "_records",
        "SchemaError": "_errors",
        "Segment": "_records",
        "TemplateError": "_errors",
        "ToolCall": "_turn",
        "Toolbox": "_toolbox",
        "Turn": "_turn",
        "TurnStream": "_toolbox",
        "merge_script_output": "_script_output",
    }

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(__import__(f"{__name__}.{_LAZY[name]}", fromlist=[name]), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})

    _HELPERS = {
        "CallHead": ("_records", "CallHead"),
        "DomainMatches": ("_hosts", "domain_matches"),
        "FieldsOf": ("_fields", "fields_of"),
        "PydanticSchema": ("_pydantic", "schema_of"),
        "UnknownTool": ("_toolbox", "unknown_tool"),
    }

    def _load(name: str) -> object:
        if name not in _HELPERS:
            return __getattr__(name)
        module, function = _HELPERS[name]
        return getattr(__import__(f"{__name__}.{module}", fromlist=[function]), function)

    _core.set_class_loader(_load)


__all__ = [
    "DEFAULT_MAX_JSON_SIZE",
    "RECOMMENDED",
    "CacheInfo",
    "Candidate",
    "Change",
    "Coercer",
    "CoercionError",
    "Condition",
    "Error",
    "FailureKind",
    "Fault",
    "JsonProblem",
    "JsonStream",
    "LenientOption",
    "Params",
    "Parser",
    "Reference",
    "ReplyStream",
    "Report",
    "Resolution",
    "SchemaError",
    "Segment",
    "TemplateError",
    "ToolCall",
    "Toolbox",
    "Turn",
    "TurnStream",
    "__version__",
    "batch_items",
    "cache_clear",
    "cache_configure",
    "cache_info",
    "coerce_args",
    "coerce_declared",
    "diagnose_json",
    "extract_json",
    "extract_variables",
    "find_json",
    "for_display",
    "has_templates",
    "is_simple_template",
    "lookup",
    "merge_script_output",
    "parse_json_or_original",
    "resolve",
    "scan",
    "try_parse_json",
]
