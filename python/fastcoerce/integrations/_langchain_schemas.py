"""The schema by which a LangChain tool validates a model's arguments."""

from __future__ import annotations

from typing import Any

from langchain_core.tools import BaseTool
from pydantic import BaseModel, create_model

from fastcoerce._pydantic import schema_of


def arguments_schema(tool: BaseTool) -> Any:
    """`tool_call_schema` leaves out the arguments that are injected, but it also drops each field's alias."""
    shown: Any = tool.tool_call_schema
    own = tool.args_schema
    if isinstance(shown, dict):
        return shown
    if not issubclass(shown, BaseModel):
        return shown.schema()
    if not (isinstance(own, type) and issubclass(own, BaseModel)):
        return schema_of(shown)
    fields: dict[str, Any] = {
        name: (field.annotation, field)
        for name, field in own.model_fields.items()
        if name in shown.model_fields
    }
    return schema_of(create_model(own.__name__, __config__=own.model_config, **fields))
