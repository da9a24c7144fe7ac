"""The one exception that is meant for users."""


class ZhudagError(Exception):
    """Something the user can mend. The message names the cause and the remedy, and needs no traceback."""


class EngineFaultError(ZhudagError):
    """The engine or its device has failed, and no page is to blame."""
