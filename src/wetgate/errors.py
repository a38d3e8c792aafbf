"""The one error that is the user's to put right."""


class BadInput(ValueError):
    """Input or settings that cannot be used. The message is one line: the cause, and the way out."""
