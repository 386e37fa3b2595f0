"""The error and the warning that users are meant to see."""

import re

_COMMAND = re.compile(r"(`[^`]*`)")  # a whole command line keeps its flags
_FLAG = re.compile(r"(?<![\w'\"-])--([a-z]+(?:-[a-z]+)*)(?: ('[^']*'|\S+(?=:| \()))?( (?=--))?")
_SWITCHES = "replace", "expert", "derive", "mean"


class InputError(ValueError):
    """Input that cannot be used. The message names the file, the cause and the remedy.

    It is a `ValueError`. Where the command's message says `--label`, the library's says `label=`.
    """

    names_flags = False  # until the command says otherwise

    def __str__(self) -> str:
        if self.names_flags:
            return super().__str__()
        parts = _COMMAND.split(super().__str__())
        parts[::2] = (_FLAG.sub(_as_keyword, part) for part in parts[::2])
        return "".join(parts)


class DriftWarning(UserWarning):
    """A batch no longer looks like the votes that the model was fitted to."""


def _as_keyword(flag: re.Match[str]) -> str:
    name, value, more = flag.groups()
    value = repr(value.strip("'")) if value else "True" * (name in _SWITCHES)
    return f"{name.replace('-', '_')}={value}{', ' if more else ''}"
