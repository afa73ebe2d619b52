"""Who may talk to the host. Every request passes here before it is routed."""

import re
from hmac import compare_digest

from aiohttp.web import BaseRequest

from orbit.records.waves import Receipt
from orbit.wave.broker.fields import Refusal

_LOOPBACK = r"(?:localhost|127(?:\.\d{1,3}){3}|\[::1\])(?::\d+)?"
_HOST = re.compile(_LOOPBACK, re.IGNORECASE | re.ASCII)
_ORIGIN = re.compile(f"https?://{_LOOPBACK}", re.IGNORECASE | re.ASCII)


def _is(given: str, secret: str) -> bool:
    return bool(secret) and given.isascii() and compare_digest(given, secret)


def route_of(request: BaseRequest, receipt: Receipt) -> str:
    """The path after the secret, still URL-encoded."""
    # A web page can reach loopback under a name of its own, but cannot hide that name.
    hosts = request.headers.getall("Host", ())
    if len(hosts) != 1 or not _HOST.fullmatch(hosts[0]):
        raise Refusal("forbidden host", 403)
    for origin in request.headers.getall("Origin", ()):
        if not _ORIGIN.fullmatch(origin):
            raise Refusal("forbidden origin", 403)
    secret, _, route = request.raw_path.partition("?")[0][1:].partition("/")
    if not _is(secret, receipt.broker_secret):
        raise Refusal("forbidden: the URL lacks this wave's secret", 403)
    return route


def has_authority(request: BaseRequest, receipt: Receipt) -> bool:
    return _is(request.headers.get("X-Paw-Authority", ""), receipt.broker_authority)
