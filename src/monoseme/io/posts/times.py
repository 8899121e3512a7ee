from monoseme.io.posts.fields import as_time as parse_time
from monoseme.io.posts.model import LATEST
from monoseme.io.times import format_time

__all__ = ["LATEST", "format_time", "parse_time"]
