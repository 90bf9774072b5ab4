"""The Delivery service: schedules the flight. Its events go on to the clients' topic."""

import math

from events import Event, Place, event
from muster.ports import Item
from service import on_events, read

RANGE_KM = 30
_EARTH_KM = 6371


def decide(heard: Event) -> list[Item]:
    delivery = heard.correlation_id
    row = read(delivery)
    if heard.type == "DeliveryFailed":
        return row.cancelled(event("DeliveryCancelled", delivery, reason=heard.reason))
    if row.data or heard.order is None:
        return []
    if (distance := _kilometres(heard.order.pickup, heard.order.dropoff)) > RANGE_KM:
        reason = f"The flight is {distance:.0f} km, and the range is {RANGE_KM}."
        return [row.becomes({"state": "refused"}, event("DeliveryRefused", delivery, reason=reason))]
    scheduled = event("DeliveryScheduled", delivery, drone=heard.drone)
    return [row.becomes({"state": "scheduled", "drone": heard.drone}, scheduled)]


def _kilometres(start: Place, end: Place) -> float:
    def in_space(place: Place) -> tuple[float, float, float]:
        north, east = math.radians(place.latitude), math.radians(place.longitude)
        return math.cos(north) * math.cos(east), math.cos(north) * math.sin(east), math.sin(north)

    return 2 * _EARTH_KM * math.asin(min(1, math.dist(in_space(start), in_space(end)) / 2))


handler = on_events(decide)
