"""Gives most generated requests a real id and a sound URL, so that they get past the first check."""

import json
import os
import random
import urllib.request

import schemathesis

CHANCE: random.Random = random.Random(1)
LISTS: dict[str, str] = {"admin/links": "links", "webhooks": "webhooks", "domains": "domains", "links": "links"}


def ids(collection: str) -> list[str]:
    headers = {"Authorization": f"Bearer {os.environ['KEY']}"}
    request = urllib.request.Request(f"{os.environ['URL']}/api/v1/{collection}", headers=headers)
    with urllib.request.urlopen(request) as reply:
        return [item["id"] for item in json.load(reply)["items"]]


def mend(value: object) -> object:
    if isinstance(value, list):
        return [mend(item) for item in value]
    if not isinstance(value, dict):
        return value
    sound = {"url": "https://example.com/%d", "fallback_url": "https://example.com/%d", "slug": "s%d", "name": "n%d"}
    sound |= {"email": "u%d@example.com", "host": "h%d.example.com"}
    return {
        name: sound[name] % CHANCE.randrange(1000) if name in sound and CHANCE.random() < 0.8 else mend(item)
        for name, item in value.items()
    }


@schemathesis.hook
def before_call(context: schemathesis.HookContext, case: schemathesis.Case, kwargs: dict[str, object]) -> None:
    if case.path_parameters.get("name") == "unlimited":  # The run's own plan must stay so.
        case.path_parameters["name"] = "free"
    if CHANCE.random() < 0.2:
        return
    for name in ("X-Workspace", "If-Match", "Idempotency-Key"):
        (case.headers or {}).pop(name, None)
    collection = LISTS.get(case.path.removeprefix("/api/v1/").partition("/{id}")[0])
    if collection and "{id}" in case.path:
        case.path_parameters["id"] = CHANCE.choice(ids(collection) or ["none"])
    case.body = mend(case.body)
