"""From an address to a running server, and to a clean stop."""

import signal
import socket
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from mutatis.errors import InputError
from mutatis.memory.corrections import CorrectionStore
from mutatis.server.access import is_loopback
from mutatis.server.app import create_app
from mutatis.server.service import Service
from mutatis.settings import Settings
from mutatis.translator import Translator

GRACE_SECONDS = 8  # under the 10 after which Docker kills
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(message)s", "datefmt": "%Y-%m-%d %H:%M:%S"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "loggers": {
        "mutatis.server": {"handlers": ["stderr"], "level": "INFO", "propagate": False},
        "python_multipart": {"level": "CRITICAL"},  # it quotes bytes of malformed bodies
        "uvicorn": {"handlers": ["stderr"], "level": "WARNING", "propagate": False},
    },
}


def run_server(
    settings: Settings, host: str, port: int, corrections: Path, key: str | None, queue: int
) -> None:
    """Serve until SIGTERM or Ctrl-C."""
    # As a memory too, the file would bring deleted corrections back until the next start.
    memory = [path for path in settings.memory if path.resolve() != corrections.resolve()]
    with (
        _bind(host, port, key) as listener,
        Translator.from_settings(replace(settings, memory=memory)) as translator,
        closing(CorrectionStore(corrections, translator.source, translator.target)) as store,
        closing(Service(translator, store, queue)) as service,
    ):
        service.warm_up()
        server = create_server(create_app(service, key))
        # Once stopped, uvicorn raises the signal again. That must not cut the clean-up short.
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, server.handle_exit)
        listener.listen()
        address = f"[{host}]" if ":" in host else host
        print(
            f"Translating {translator.source} to {translator.target} with {translator.info.name} "
            f"at http://{address}:{listener.getsockname()[1]}\n"
            f"Corrections are kept in {corrections.resolve()}",
            file=sys.stderr,
        )
        server.run([listener])


def create_server(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        log_config=LOGGING,
        access_log=False,  # it prints queries, which hold OmegaT's text and key
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    return uvicorn.Server(config)


def _bind(host: str, port: int, key: str | None) -> socket.socket:
    """Done before the model loads, so that a wrong address is reported at once."""
    if key is None and not is_loopback(host):
        raise InputError(
            f"--host {host} lets other machines in, so it needs an API key: "
            "set MUTATIS_SERVER_KEY or pass --api-key"
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # asyncio turns off Nagle's 40 ms delay only where the protocol is named.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if sys.platform != "win32":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
    return listener
