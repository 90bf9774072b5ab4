"""The Package service: records what is to be carried."""

from events import Event, event
from muster.ports import Item
from service import on_events, read


def decide(heard: Event) -> list[Item]:
    delivery = heard.correlation_id
    row = read(delivery)
    if heard.type == "DeliveryFailed":
        return row.cancelled(event("PackageCancelled", delivery))
    if row.data or heard.order is None:
        return []
    if heard.order.package.hazardous:
        return [
            row.becomes(
                {"state": "refused"}, event("PackageRefused", delivery, reason="Drones carry nothing hazardous.")
            )
        ]
    ready = event("PackageReady", delivery, order=heard.order)
    return [row.becomes({"state": "ready", "package": heard.order.package}, ready)]


handler = on_events(decide)
