"""The tables of `tare report`."""

import os
import warnings
from typing import Any, Dict, List, Union

from ._installation import COMMAND

_VIEWS = ("causes", "code", "counters", "efficiency", "flat", "openmp", "ranks", "sites", "threads",
          "traffic", "tree")


class ReportError(Exception):
    """A folder could not be read as a trace."""


class ReportWarning(UserWarning):
    """A notice about a trace, such as that it is truncated."""


def report(folder: Union[str, "os.PathLike[str]"], *views: str) -> Dict[str, List[Dict[str, Any]]]:
    """Return the tables of a trace by key, each as a list of rows that pandas.DataFrame takes.

    `views` are those of tare-report(1), such as "tree". What was not measured is None.
    """
    # Here, so that a measured program does not load them.
    import json
    import subprocess

    for view in views:
        if view not in _VIEWS:
            raise ValueError(f"there is no view {view!r}; choose from {', '.join(_VIEWS)}")
    options = ["--" + view for view in views]
    result = subprocess.run([COMMAND, "report", "--json", *options, "--", os.fspath(folder)],
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                            encoding="utf-8", errors="backslashreplace")
    notices = [line.replace("tare: ", "", 1) for line in result.stderr.splitlines()]
    if result.returncode:
        raise ReportError("; ".join(notices) or f"tare ended with status {result.returncode}")
    for notice in notices:
        warnings.warn(notice, ReportWarning, stacklevel=2)
    tables: Dict[str, List[Dict[str, Any]]] = json.loads(result.stdout)
    return tables
