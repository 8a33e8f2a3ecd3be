"""The names of `pflow.core.json_utils`, so that changing one import line is the whole migration."""

from fastcoerce._core import DEFAULT_MAX_JSON_SIZE, diagnose_json, parse_json_or_original, try_parse_json

__all__ = ["DEFAULT_MAX_JSON_SIZE", "diagnose_json", "parse_json_or_original", "try_parse_json"]
