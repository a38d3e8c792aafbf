"""The review page, the report and the exports."""
