"""Types, coercions and conditions for pipelines, checked before they run and as data flows."""

try:
    from fastcoerce._core import Condition
    from fastcoerce.pipelines._diagnostics import Diagnostic, TypeValidationError
    from fastcoerce.pipelines._pipeline import Pipeline, load_pipeline
    from fastcoerce.pipelines._plan import Step
    from fastcoerce.pipelines._registry import Compatibility, Registry
    from fastcoerce.pipelines._results import Loss, Run, RunError
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"fastcoerce.pipelines needs {error.name}: install fastcoerce[pipelines], "
        "which in a checkout is: pip install '.[pipelines]'",
        name=error.name,
    ) from error

__all__ = [
    "Compatibility",
    "Condition",
    "Diagnostic",
    "Loss",
    "Pipeline",
    "Registry",
    "Run",
    "RunError",
    "Step",
    "TypeValidationError",
    "load_pipeline",
]
