"""Reading a request's body, and turning a failure into a reply."""

import json

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from fixgate.core.errors import FixgateError, Unavailable, UsageError
from fixgate.core.text import storable
from fixgate.graph.admission import NotAllowed

MAX_BODY_BYTES = 4 * 2**20


class NotFound(UsageError):
    pass


class TooLarge(UsageError):
    pass


def status_of(error: FixgateError) -> int:
    kinds = ((NotAllowed, 403), (NotFound, 404), (TooLarge, 413), (UsageError, 422), (Unavailable, 503))
    return next((status for kind, status in kinds if isinstance(error, kind)), 409)


def failure(error: FixgateError) -> Response:
    return JSONResponse({"detail": storable(str(error))}, status_of(error))


async def read_body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise TooLarge(f"The request is larger than {MAX_BODY_BYTES // 2**20} MiB; send less.")
    return bytes(body)


async def read_json(request: Request) -> object:
    body = await read_body(request)
    try:
        return json.loads(body or "{}")
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The body is not JSON ({error}).") from None
