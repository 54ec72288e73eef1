"""The kinds of file that documents are read from."""

# With the suffixes that name them.
KINDS = {
    "text": (),
    "jsonl": (".jsonl", ".ndjson"),
}
