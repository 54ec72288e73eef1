"""The errors that elgraph raises on purpose. Each message names the cause and, if there is one, the cure."""


class ElgraphError(Exception):
    """The root of all elgraph's errors."""


class InputError(ElgraphError):
    """A file, document or option that cannot be used."""


class LimitError(InputError):
    """Input past a stated limit."""


class NoBetterError(InputError):
    """Labels on which tuned models do not beat the untuned ones."""


class KnowledgeBaseError(ElgraphError):
    """A knowledge base that is missing, busy, or does not fit its models or this version."""


class UnusableModelsError(KnowledgeBaseError):
    """Models that are damaged, or were made for another version or graph."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.cause} Make them again with `elgraph train`."


class DatabaseError(ElgraphError):
    """Neo4j could not be fetched, started, reached or logged in to."""
