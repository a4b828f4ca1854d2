"""tables.py OLD NEW [COLUMN...]: fails unless NEW has each table, row and value of OLD, in the same order.

Both files are tare's CSV or its JSON. NEW may have more columns at the end of a table, and in JSON more
tables. The values may differ in a COLUMN, which is a glob.
"""
import csv
import fnmatch
import io
import json
import math
import re
import sys


def read(path):
    """Returns each table as a list of rows, of which the first has the titles."""
    with open(path, newline="") as file:
        text = file.read()
    if text.startswith("{"):
        return {name: [list(rows[0]), *(list(row.values()) for row in rows)] if rows else []
                for name, rows in json.loads(text).items()}
    tables = [[]]
    for row in csv.reader(io.StringIO(text)):
        if row:
            tables[-1].append(row)
        else:
            tables.append([])
    return dict(enumerate(tables))


def is_same(old, new):
    """The last digits of a fraction depend on the order of additions."""
    if all(re.fullmatch(r"-?\d+\.\d{9,}", str(value)) for value in (old, new)):
        return math.isclose(float(old), float(new), rel_tol=1e-7)
    return old == new


def differences(old, new, may_differ):
    if len(old) != len(new):
        yield f"had {len(old)} lines, and has {len(new)}"
    elif old and old[0] != new[0][:len(old[0])]:
        yield f"had the columns {old[0]}, and has {new[0]}"
    else:
        for old_row, new_row in zip(old[1:], new[1:]):
            for title, was, value in zip(old[0], old_row, new_row):
                if not is_same(was, value) and not any(fnmatch.fnmatch(title, glob) for glob in may_differ):
                    yield f"had {title} {was!r}, and has {value!r}, in {new_row}"


def main(old_path, new_path, *may_differ):
    old, new = read(old_path), read(new_path)
    if not any(old.values()):
        sys.exit(f"{old_path} has no table")
    found = [f"table {name} {difference}" for name in old
             for difference in (differences(old[name], new[name], may_differ) if name in new else ["is missing"])]
    if found:
        sys.exit("\n".join(found[:10]))


main(*sys.argv[1:])
