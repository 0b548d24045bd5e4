"""The one exception that reaches users."""


class StudyError(Exception):
    """Something that the user can put right. The command prints the message and exits with `status`."""

    def __init__(self, message: str, status: int = 2) -> None:
        super().__init__(message)
        self.status = status
