"""Telling which feed an object is from."""

from monoseme.io.posts import jetstream, mastodon, twitter
from monoseme.io.posts.fields import make_post
from monoseme.io.posts.model import Post, Reject, Skip


def read_post(item: dict, included: twitter.Included) -> Post:
    """The post in an object of any known feed. Raises `Skip` or `Reject` if there is none."""
    if jetstream.is_event(item):
        return jetstream.read_event(item)
    if mastodon.is_event(item):
        return mastodon.read_event(item)
    if mastodon.is_status(item):
        return mastodon.read_status(item)
    if (text := twitter.whole_text(item, included)) is not None:
        return make_post(item, text)
    if (lowered := {str(key).lower(): value for key, value in item.items()}).keys() != item.keys():
        post = read_post(lowered, included)
        post.source = item
        return post
    if "delete" in item:
        raise Skip("delete")
    if twitter.is_notice(item):
        raise Skip("not_a_post")
    raise Reject("no_text")
