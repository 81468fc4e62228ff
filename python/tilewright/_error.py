"""The exception that carries Tilewright's messages."""

# By number, which Abseil, gRPC and the C API share.
CODES = (
    "OK", "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND",
    "ALREADY_EXISTS", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION", "ABORTED",
    "OUT_OF_RANGE", "UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS", "UNAUTHENTICATED",
)


class Error(RuntimeError):
    """A call failed. The message is the command line's, and `code` is a gRPC status's name."""

    def __init__(self, message: str, code: str = "INVALID_ARGUMENT") -> None:
        super().__init__(message)
        self.code = code


def refusal(place: str, cause: str, remedy: str, code: str = "INVALID_ARGUMENT") -> Error:
    return Error(f"{place}: {cause}\n  remedy: {remedy}", code)
