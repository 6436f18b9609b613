"""`mutatis serve`."""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from mutatis.cli.options import DEFAULTS, Options
from mutatis.errors import InputError, MissingExtraError

SERVER_PACKAGES = ("fastapi", "fastapi_offline", "python_multipart", "uvicorn")


def serve(
    *,
    host: str = "127.0.0.1",
    port: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65535))] = 8000,
    corrections: Path = Path("corrections.db"),
    api_key: Annotated[str | None, Parameter(env_var="MUTATIS_SERVER_KEY")] = None,
    queue: Annotated[int, Parameter(validator=validators.Number(gte=1))] = 256,
    options: Options = DEFAULTS,
) -> int:
    """Serve translation to translators' tools and a review page.

    Parameters
    ----------
    host
        Address to listen on. Any but loopback needs an API key.
    port
        Port to listen on; 0 picks a free one.
    corrections
        SQLite file that keeps corrections. It is made if missing, and works as a memory.
    api_key
        Key that clients must send. Prefer the variable: other users can see a command line.
    queue
        Segments that may wait or be in work. Further requests get status 503.
    """
    if not all(map(find_spec, SERVER_PACKAGES)):
        raise MissingExtraError("server", "serve")
    # These are a bearer token's characters. Others would not survive OmegaT's URL or a header.
    if api_key and not re.fullmatch(r"[A-Za-z0-9._~+/=-]+", api_key):
        raise InputError("the API key may hold only ASCII letters, digits and . _ ~ + / = -")
    if options.method == "oracle":
        raise InputError("--method oracle needs references, which a server does not have")
    from mutatis.server.run import run_server

    run_server(options, host, port, corrections, api_key or None, queue)
    return 0
