"""The record of repairs, kept beside the output, and undoing them. `docs/record.md` states its format."""
