"""A strict pydantic model with a `Coercer` in front."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict

from fastcoerce import Coercer


class Stop(BaseModel):
    postcode: str
    minutes: int


class Route(BaseModel):
    model_config = ConfigDict(strict=True)

    stops: list[Stop]
    express: bool
    limit: int | None = None


COERCER = Coercer(Route)

if __name__ == "__main__":
    from_model = {"stops": '[{"postcode": "0420", "minutes": "5"}]', "express": "True", "limit": "null"}
    print(repr(Route.model_validate(COERCER.coerce(from_model))))
