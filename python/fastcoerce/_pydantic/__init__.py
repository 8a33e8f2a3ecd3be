"""All that needs pydantic. It is imported only once a class is given."""

from fastcoerce._pydantic._schema import schema_of
from fastcoerce._pydantic._validator import Validator

__all__ = ["Validator", "schema_of"]
