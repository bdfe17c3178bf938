"""Refuses a query that would otherwise be half obeyed, such as `POST /api/pause?duration_s=60`."""

from collections.abc import Collection, Iterator

from fastapi import HTTPException, Request
from fastapi.dependencies.models import Dependant
from starlette.datastructures import QueryParams

_SHOWN_CHARACTERS = 24  # a key that long is a mistake, and may be a secret


async def refuse_unknown_keys(request: Request) -> None:
    """A dependency for a whole router."""
    route = request.scope["route"]
    if problem := problem_with_keys(request.query_params, set(_keys_of(route.dependant))):
        hint = " Give its values as JSON, in the request's body." if route.dependant.body_params else ""
        raise HTTPException(422, problem + hint)


def problem_with_keys(query: QueryParams, known: Collection[str]) -> str | None:
    for key in query:
        if key not in known:
            takes = ", ".join(sorted(known)) or "none"
            return f"Unknown query parameter '{key[:_SHOWN_CHARACTERS]}'. This path takes {takes}."
        if len(query.getlist(key)) > 1:
            return f"The query parameter '{key}' is given more than once. Give it one value."
    return None


def _keys_of(dependant: Dependant) -> Iterator[str]:
    yield from (field.alias for field in dependant.query_params)
    for each in dependant.dependencies:
        yield from _keys_of(each)
