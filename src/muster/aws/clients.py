"""AWS clients, made on first use so that a function pays only for the services it calls."""

from collections.abc import Callable
from threading import Lock
from typing import Any

import botocore.session
from botocore.config import Config
from botocore.exceptions import ClientError

_CONFIG = Config(connect_timeout=5, max_pool_connections=32)
_SLOW_ANSWERS = {"lambda": Config(read_timeout=910)}
_making = Lock()  # threads may share a client, but not the session that makes one


class Clients:
    """Call with a service's name. Without settings, clients follow the usual AWS configuration."""

    def __init__(
        self,
        session: botocore.session.Session | None = None,
        direct: bool = False,
        retries: int = 8,
        config: Config | None = None,
        **settings: Any,
    ) -> None:
        self._session = session or botocore.session.get_session()
        own = Config(retries={"mode": "standard", "max_attempts": retries}, proxies={} if direct else None)
        self._config = _CONFIG.merge(own).merge(config or Config())
        self._settings = settings
        self._made: dict[str, Any] = {}

    def __call__(self, service: str) -> Any:
        with _making:
            if service not in self._made:
                config = self._config.merge(_SLOW_ANSWERS.get(service, Config()))
                self._made[service] = self._session.create_client(service, config=config, **self._settings)
        return self._made[service]


def unless(expected: tuple[str, ...], call: Callable[..., Any], **request: Any) -> Any:
    """The call's response, or None if it fails with one of the expected error codes."""
    try:
        return call(**request)
    except ClientError as error:
        if error.response.get("Error", {}).get("Code") not in expected:
            raise
        return None
