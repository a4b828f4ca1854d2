"""census.py FILE...: prints each form that these files use, once. It passes over those of version 1."""
import sys

from files import COST, File

forms = set()
for file in map(File, sys.argv[1:]):
    if file.version < 2:
        continue
    records = [record for stream in file.streams.values() for record in stream]
    forms |= {f"record {kind}" for _, kind, _, _ in records}
    forms |= {f"record {kind} with flags {flags}" for _, kind, flags, _ in records if flags}
    forms |= {f"cost of adapter {adapter}" for _, kind, _, payload in records if kind == COST
              for adapter in range(5) if any(payload[20 + 8 * adapter:24 + 8 * adapter])}
    forms |= {f"tally {kind}" for kind in file.tally_types}
    forms |= {f"property {key.decode()}" for key in file.properties()}
    for _, kind, flags in file.names().values():
        forms |= {f"name of kind {kind}", *(f"name with flag {1 << bit}" for bit in range(16) if flags >> bit & 1)}
    forms |= {f"file with flag {1 << bit}" for bit in range(32) if file.flags >> bit & 1}
    forms |= {f"feature {1 << bit}" for bit in range(32) if file.features >> bit & 1}
    forms |= {form for form, is_used in (("log of teams", file.team_logs), ("repeat", file.repeats),
                                         ("dropped events", file.dropped)) if is_used}
print(*sorted(forms), sep="\n")
