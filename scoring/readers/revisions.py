"""The rules by which a file may read differently than in release 1.0.0. `verify` quotes these."""

HUGE_OFFSETS = "An offset past 2^61 is malformed."
BRAT_LOOKALIKES = "A brat line that holds a span under another kind of identifier is malformed, not skipped."
FIELD_NAMES = (
    "Fields are also read under the names that annotation tools give them, characters before tokens."
)
REJECTED_RECORDS = "A rejected record or span does not count."
DAMAGED_HEADERS = "An archive with damaged headers is refused, even where its files could be read."
MORE_FORMATS = "CoNLL, PubTator, BioC, UIMA CAS, workbooks and fenced JSON are read, not skipped."

# The names of columns and fields that every release reads.
FIRST_NAMES = frozenset(
    {
        *("document", "filename", "docid", "documentid", "doc", "file", "id", "label", "type"),
        *("start", "startspan", "off0", "startoffset", "begin", "end", "endspan", "off1", "endoffset"),
        *("spans", "entities", "labels"),
    }
)
FIRST_FORMATS = ("brat", "i2b2", "jsonl", "tsv")
