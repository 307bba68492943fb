"""Reads a hypothesis or a table of settings into a typed value, with errors that a person can act on."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from skeptic_agents.errors import UsageError


class Strict(BaseModel):
    """A misspelt field is an error: ignoring it would test something other than what was meant."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False, defer_build=True)


class Stated(Strict):
    """What every built-in kind of hypothesis may hold."""

    id: str | int | None = None
    domain: str = ""
    type: str
    statement: str = ""
    notes: Any = None
    alpha: float = Field(0.05, ge=1e-9, le=0.1)


M = TypeVar("M", bound=Strict)


def parse(model: type[M], value: Any, where: str) -> M:
    if not isinstance(value, Mapping):
        raise UsageError(f"{where} must be a table of fields, not {value!r}.")
    try:
        return model.model_validate(dict(value))
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        fields = ", ".join(field.alias or name for name, field in model.model_fields.items())
        raise UsageError(f"{where} cannot be read ({problems}). Its fields are {fields}.") from None


def parse_hypothesis(types: Mapping[str, type[M]], hypothesis: Mapping[str, Any]) -> M:
    name = hypothesis.get("type")
    if not isinstance(name, str) or name not in types:
        raise UsageError(f"Its type is {name!r}. Give one of: {', '.join(types)}.")
    return parse(types[name], hypothesis, f"This {name} hypothesis")
