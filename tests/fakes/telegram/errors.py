"""The Bot API's refusals."""


class ApiError(Exception):
    """A refusal that a correct bot can meet too, such as a deleted message."""

    def __init__(self, code, description, **parameters):
        super().__init__(description)
        self.code, self.description, self.parameters = code, description, parameters

    def to_json(self):
        body = {"ok": False, "error_code": self.code, "description": self.description}
        return body | ({"parameters": self.parameters} if self.parameters else {})


class Violation(ApiError):
    """A refusal that is the bot's own fault."""


def bad_request(reason, **parameters):
    return ApiError(400, f"Bad Request: {reason}", **parameters)


def forbidden(reason):
    return ApiError(403, f"Forbidden: {reason}")


def invalid(reason):
    return Violation(400, f"Bad Request: {reason}")


def too_many_requests(seconds, kind=ApiError):
    return kind(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)
