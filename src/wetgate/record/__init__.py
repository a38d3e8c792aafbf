"""The record of repairs, kept beside the output. `docs/record.md` states its format."""
