"""What a build is told, and what it takes over from an earlier one."""

from dataclasses import asdict, dataclass, field
from typing import Any

from monoseme.core.errors import InputError
from monoseme.io import storage
from monoseme.io.posts.files import PostFiles
from monoseme.io.queries.options import QueryOptions
from monoseme.io.storage import kinds
from monoseme.io.storage.publishing import Publication
from monoseme.lexicon.builds import Build
from monoseme.lexicon.classifiers.policy import Policy
from monoseme.lexicon.counting import earlier as stored
from monoseme.lexicon.counting.counter import MIN_DOCS
from monoseme.lexicon.stored import ENTITIES_FILE_NAME

_OPTIONS_OF = {"queries": "query_options", "posts": "post_options"}


@dataclass(frozen=True)
class BuildConfig:
    """Give a `crawl`, or in `counts` the folder of an earlier build, or both to add the one to the other.

    With `counts`, whatever is not given is as it was in that build: the options that are None, and the evidence of
    queries, posts and entities.
    """

    output: str
    crawl: tuple[str, ...] = ()
    counts: str | None = None
    queries: tuple[str, ...] = ()
    posts: tuple[str, ...] = ()
    text_unit: str | None = None
    min_docs: int | None = None
    query_options: QueryOptions | None = None
    policy: Policy | None = None
    entities: tuple[str, ...] = ()
    crawl_format: str | None = None
    post_reader: PostFiles = field(default_factory=PostFiles)

    def __post_init__(self) -> None:
        if not self.crawl and not self.counts:
            raise InputError("give --crawl, or an earlier build as --counts, or both")
        if self.min_docs is not None and self.min_docs < 1:
            raise InputError("--min-docs takes a number from 1 up")
        if (self.text_unit or self.crawl_format) and not self.crawl:
            raise InputError("--text-unit and --crawl-format go with --crawl")

    @property
    def inputs(self) -> list[str]:
        files = [*self.crawl, *self.queries, *self.posts, *self.entities]
        return [*files, *(self.policy.paths if self.policy else ()), *filter(None, [self.counts])]

    @property
    def paths(self) -> list[str]:
        """The files and folders that workers open."""
        return [*self.inputs, self.output]

    def publication(self) -> Publication:
        """Check that the output would replace nothing but an earlier build."""
        return Publication.begin(self.output, kinds.BUILD, self.inputs)

    def settled(self) -> "BuildJob":
        earlier = stored.open_earlier(self.counts) if self.counts else None
        told = earlier.manifest["options"] if earlier else {}
        min_docs = told.get("min_docs") or self.min_docs or MIN_DOCS
        if self.min_docs not in (None, min_docs):
            raise InputError(
                f"{self.counts} was counted with --min-docs {min_docs}, which cannot change without a rebuild"
            )
        return BuildJob(
            config=self,
            earlier=earlier,
            crawl=stored.uncounted(self.crawl, earlier) if earlier else list(self.crawl),
            queries=self.queries,
            posts=self.posts,
            entities=self.entities,
            carried=[source for source in stored.evidence_in(earlier) if not getattr(self, source)] if earlier else [],
            text_unit=self.text_unit or told.get("text_unit"),
            min_docs=min_docs,
            query_options=self.query_options or inherited_query_options(earlier),
            post_reader=self.post_reader,
            policy=self.policy or inherited_policy(earlier),
        )


@dataclass(frozen=True)
class BuildJob:
    """A `BuildConfig` with nothing left open. `carried` names the sources whose evidence comes from `earlier`."""

    config: BuildConfig
    earlier: Build | None
    crawl: list[str]
    queries: tuple[str, ...]
    posts: tuple[str, ...]
    entities: tuple[str, ...]
    carried: list[str]
    text_unit: str | None
    min_docs: int
    query_options: QueryOptions
    post_reader: PostFiles
    policy: Policy

    @property
    def earlier_entities(self) -> str | None:
        if self.earlier and ENTITIES_FILE_NAME in self.earlier.manifest.get("outputs", ()):
            return storage.join(self.earlier.folder, ENTITIES_FILE_NAME)
        return None

    @property
    def about(self) -> dict[str, Any]:
        """For the manifest: the options that the numbers in it really came from."""
        options = {
            name: getattr(self.config, name) for name in ("output", "crawl", "crawl_format", "counts", *stored.EVIDENCE)
        }
        options |= {"text_unit": self.text_unit, "min_docs": self.min_docs}
        options |= {"query_options": asdict(self.query_options), "policy": asdict(self.policy)}
        options["post_options"] = {"format": self.post_reader.form, **asdict(self.post_reader.parser)}
        if not self.earlier:
            return {"options": options, "undigested": []}
        kept = [name for source in self.carried for name in (source, _OPTIONS_OF.get(source))]
        options |= {name: value for name, value in self.earlier.manifest["options"].items() if name in kept}
        return {"options": options, "undigested": stored.undigested(self.earlier), "carried": self.carried}


def inherited_policy(earlier: Build | None) -> Policy:
    return Policy.from_dict(earlier.manifest["options"]["policy"]) if earlier else Policy()


def inherited_query_options(earlier: Build | None) -> QueryOptions:
    """The gap says what a session is. The other options describe particular files, which new logs may not be like."""
    told = earlier.manifest["options"].get("query_options") if earlier else None
    return QueryOptions(session_gap=told["session_gap"]) if told else QueryOptions()
