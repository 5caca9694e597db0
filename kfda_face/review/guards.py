"""Keep the page to its own user: other programs and web sites can reach loopback too."""

import secrets
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment
from wsgiref.util import shift_path_info

from werkzeug import Response
from werkzeug.utils import redirect

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",  # Or the browser would keep faces on the disk.
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
REFUSAL = "Refused. Open the address that kfda review printed; each run has a new one.\n"


class Guard:
    """Lets through only requests for /KEY/..., to this very host, and from no other site.

    The key is in the path rather than a cookie, which browsers also send to other ports.
    """

    def __init__(self, application: WSGIApplication) -> None:
        self._application = application
        self.key = secrets.token_urlsafe(18)
        # A browser's command line is visible to other users, so it gets a key that works once.
        self.ticket = secrets.token_urlsafe(18)
        self._unused_tickets = [self.ticket]

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        """Answer one request."""
        return self._responder(environ)(environ, start_response)

    def _responder(self, environ: WSGIEnvironment) -> WSGIApplication:
        given = shift_path_info(environ) or ""
        if _is_from_here(environ):
            if _is_same(given, self.key):
                return self._application
            if _is_same(given, self.ticket) and self._unused_tickets:
                self._unused_tickets.clear()
                return redirect(f"/{self.key}/")
        return Response(REFUSAL, 403, HEADERS, mimetype="text/plain")


def _is_from_here(environ: WSGIEnvironment) -> bool:
    """Check the Host, which DNS rebinding would change, and the Origin of any script."""
    port = "" if environ["SERVER_PORT"] == "80" else f":{environ['SERVER_PORT']}"
    host = environ.get("HTTP_HOST")
    if host not in (f"127.0.0.1{port}", f"localhost{port}"):
        return False
    return environ.get("HTTP_ORIGIN") in (None, f"http://{host}")


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
