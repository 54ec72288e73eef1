"""Tables as rows of named fields, for documents and for the catalogue alike."""
