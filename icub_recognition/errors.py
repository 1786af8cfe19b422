"""Errors that a user can fix. Each message names the cause, and is shown as it is."""


class Error(Exception):
    """Base of all of this package's errors."""


class InputError(Error, ValueError):
    """A label, setting, image or file cannot be used."""


class UnknownObjectError(Error, LookupError):
    """The memory holds no such object, take or view."""


class StoreError(Error):
    """The memory cannot be opened or written."""


class TeachingError(Error):
    """A take, or a request to another node, has failed."""


class OutcomeUnknownError(TeachingError):
    """A change was requested but not answered, so it may or may not have been made."""


class ModelError(Error):
    """A network cannot be loaded."""
