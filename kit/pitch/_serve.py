"""Start the web app, for this computer alone."""

import os
import socket
from importlib.util import find_spec

from kit._messages import KitError

from ._model import Model
from ._season import simulate_season

_LOOPBACK = "127.0.0.1"


def serve(model: Model | None = None, *, port: int = 8050) -> None:
    """Serve the app until interrupted: pick two teams and a number of games, and see the fields and the scores.

    Args:
        model: a fitted one; by default, one of a simulated season.
        port: on this computer's loopback address; 0 takes any free one.

    Raises:
        KitError: if Shiny is not installed, or the port cannot be used.
    """
    if not 0 <= port < 2**16:
        raise KitError(f"found the port {port}, expected 0 to 65535")
    if not find_spec("shiny"):
        raise KitError("the app needs Shiny; install the kit's extra `pitch`")
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise KitError(f"cannot listen on port {port} ({error.strerror}); choose another with --port") from error
    os.environ["SHINY_OTEL_COLLECT"] = "none"
    with listener:
        import uvicorn
        from starlette.middleware.trustedhost import TrustedHostMiddleware

        from ._app import make_app

        pages = make_app(model or Model().fit(simulate_season()), simulated=model is None)
        # Checking the host's name keeps out a web site that points its own name at this address.
        app = TrustedHostMiddleware(pages, [_LOOPBACK, "localhost"])
        print(f"serving at http://{_LOOPBACK}:{listener.getsockname()[1]} until Ctrl-C", flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
