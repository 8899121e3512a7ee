"""Hold the tagged posts that have a keyword, each once, and remove those that are retracted.

    python examples/consume.py localhost:9092 tagged retractions

It prints each post that it takes or removes. In a real consumer, a database takes the place of the dictionaries.
"""

import json
import sys

from confluent_kafka import Consumer

posts: dict[str, dict] = {}
# A retraction is kept too: it may come before its post, and a post may come again after it.
retractions: dict[str, dict] = {}
takedowns: dict[str, dict] = {}


def is_retracted(post: dict, retraction: dict) -> bool:
    if retraction["kind"] == "edit":
        return post.get("edited", "") < retraction.get("time", "")
    if "fields" in retraction:
        return all(str(post.get("fields", {}).get(path)) == value for path, value in retraction["fields"].items())
    return post["id"].startswith(retraction["id"])


def retract(retraction: dict) -> None:
    key = retraction["id"]
    if retraction["kind"] == "takedown":
        takedowns[key], suspects = retraction, list(posts)
    else:
        earlier, suspects = retractions.get(key, retraction), posts.keys() & {key}
        retractions[key] = max(earlier, retraction, key=lambda it: (it["kind"] == "delete", it.get("time", "")))
    for post_id in suspects:
        if is_retracted(posts[post_id], retraction):
            print(repr(posts.pop(post_id)["id"]), "removed")


def take(post: dict) -> None:
    key = post["id"]
    if "edited" in post:
        retract({"id": key, "kind": "edit", "time": post["edited"]})
    against = [*takedowns.values(), *([retractions[key]] if key in retractions else [])]
    if post["keywords"] and key not in posts and not any(is_retracted(post, each) for each in against):
        posts[key] = post
        found = {tag["keyword"]: post["text"][tag["start"] : tag["end"]] for tag in post["keywords"]}
        print(repr(key), post.get("time"), found)


servers, *topics = sys.argv[1:]
consumer = Consumer({"bootstrap.servers": servers, "group.id": "example", "auto.offset.reset": "earliest"})
consumer.subscribe(topics)
try:
    while True:
        if (message := consumer.poll(1)) is not None and not message.error():
            record = json.loads(message.value())
            retract(record) if "kind" in record else take(record)
except KeyboardInterrupt:
    consumer.close()
