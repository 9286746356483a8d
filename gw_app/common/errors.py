"""The one error that users are meant to see."""

from typing import Literal

type Code = Literal["input", "missing", "memory", "busy", "stopped", "request"]


class InputError(ValueError):
    """Something that the user can put right.

    Parameters
    ----------
    message : str
        Names the cause. Its wording may change.
    code : str
        For programs to branch on: "input" for a file, column or value; "missing" for what is gone or not shared;
        "memory" for what cannot fit; "busy" and "stopped" for work that may be tried again; "request" for a request
        that the page should never have sent.

    Examples
    --------
    >>> import gw_app as gw
    >>> try:
    ...     gw.Window([0, 0], -1)
    ... except gw.InputError as error:
    ...     error.code
    'input'
    """

    def __init__(self, message: str, code: Code = "input") -> None:
        super().__init__(message)
        self.code = code
