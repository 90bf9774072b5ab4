"""What every service has: a table of its own, whose writes carry its events, and a queue to read."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import msgspec
from aws_lambda_powertools import Logger
from botocore.exceptions import ClientError

from events import Event
from muster.aws.clients import Clients
from muster.aws.dynamodb import DynamoTable
from muster.aws.messaging import consume
from muster.ports import Item

logger = Logger()
clients = cache(Clients)


@dataclass(frozen=True)
class Row:
    partition: str
    key: str
    version: int = 0
    data: Any = None

    def becomes(self, data: object, *events: str) -> Item:
        return Item(self.partition, self.key, self.version + 1, msgspec.json.encode(data).decode(), events)

    def cancelled(self, announcement: str) -> list[Item]:
        """Once. It is written even if the request has yet to arrive, so that it finds itself cancelled."""
        data = self.data or {}
        return [] if data.get("state") == "cancelled" else [self.becomes(data | {"state": "cancelled"}, announcement)]


def _table() -> DynamoTable:
    return DynamoTable(clients(), os.environ["TABLE"])


def _row(item: Item) -> Row:
    return Row(item.partition, item.key, item.version, msgspec.json.decode(item.body))


def read(partition: str, key: str = "-") -> Row:
    return _row(item) if (item := _table().get(partition, key)) else Row(partition, key)


def read_all(partition: str) -> dict[str, Row]:
    return {item.key: _row(item) for item in _table().query(partition)}


def change(decide: Callable[[], list[Item]]) -> None:
    """Write all that `decide` returns, or nothing. Losing a race is no failure: it decides again from what won."""
    while items := decide():
        try:
            clients()("dynamodb").transact_write_items(TransactItems=[{"Put": _table().request(one)} for one in items])
        except ClientError as error:
            reasons: Any = error.response.get("CancellationReasons", [])
            if not {reason["Code"] for reason in reasons} & {"ConditionalCheckFailed", "TransactionConflict"}:
                raise
        else:
            return


def on_events(decide: Callable[[Event], list[Item]]) -> Callable[[dict[str, Any], object], dict[str, Any]]:
    """A Lambda handler that tries each event once. If that fails, the queue delivers it again."""

    def handle(detail: dict[str, Any]) -> None:
        event = msgspec.convert(detail, Event)
        change(lambda: decide(event))

    return lambda batch, context: consume(batch, handle, logger, ["correlation_id"])
