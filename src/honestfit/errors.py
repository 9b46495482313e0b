"""The one exception that users are meant to see."""


class InputError(ValueError):
    """Something the user must fix. The message names the cause and the remedy."""
