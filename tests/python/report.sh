#!/bin/bash
# tare.report with pandas, and the module's types as its user sees them.
# shellcheck source=tests/python/support.sh
. "${SOURCE:?run this through make}/tests/python/support.sh"
need mypy
/usr/bin/python3 -c 'import pandas' || skip 'pandas is not installed'
PYTHONPATH=$(pkg-config --variable=pythondir tare)
export PYTHONPATH

tare record -o ./-trace --no-sample -- /usr/bin/python3 -c 'import tare
for _ in range(3):
    with tare.region("outer"), tare.region("in,\"é\""):
        pass'
cp -r ./-trace cut
truncate -s -20 cut/*.tare
mkdir empty

PATH=/usr/bin /usr/bin/python3 -W error::UserWarning - <<'END'
import pathlib, unittest, pandas, tare
check = unittest.TestCase()

tables = tare.report("-trace")
frames = {key: pandas.DataFrame(rows) for key, rows in tables.items()}
check.assertEqual(frames["regions"].set_index("name").calls.to_dict(), {"outer": 3, 'in,"é"': 3})
check.assertEqual(frames["regions"].total_ns.dtype, "int64")
check.assertIsNone(tables["regions"][0]["joules"])
check.assertTrue(frames["time"].mpi_ns.isna().all())

tables = tare.report(pathlib.Path("-trace"), "tree", "threads")
check.assertEqual(list(pandas.DataFrame(tables["tree"]).path), [["outer"], ["outer", 'in,"é"']])
check.assertEqual(len(tables["threads"]), 2)

check.assertRaisesRegex(tare.ReportError, "^cannot read missing: No such", tare.report, "missing")
check.assertRaisesRegex(tare.ReportError, "empty holds no trace", tare.report, "empty")
check.assertRaisesRegex(ValueError, "no view 'html'; choose from", tare.report, "-trace", "html")
check.assertWarnsRegex(tare.ReportWarning, "truncated", tare.report, "cut")
END

expect views "$(tare report --help | sed -n '/--code/,/--traffic/s/^  --\([a-z]*\).*/\1/p' | sort | xargs)" \
    "$(/usr/bin/python3 -c 'import tare; print(*tare._report._VIEWS)')"

cat >typed.py <<'END'
import tare

@tare.region("twice")
def twice(number: int) -> int:
    with tare.span("block"):
        return 2 * number

tare.value("rows", twice(len(tare.report("trace")["regions"])))
twice("1")
END
expect_status 1 mypy --strict --cache-dir=/dev/null typed.py
expect_match out '^typed.py:9: error: .* incompatible type "str"'
expect_match out '^Found 1 error'
