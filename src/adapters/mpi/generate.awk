# Writes a wrapper for each row of calls.table, whose first lines describe its form.

function wrap(name, parameters,    list, count, i, arguments) {
    count = split(parameters, list, /, */)
    for (i = 1; i <= count; i++) {
        sub(/\[\]$/, "", list[i])
        sub(/.*[ *]/, "", list[i])
        arguments = arguments (i > 1 ? ", " : "") list[i]
    }
    printf "WRAPPER(%s, (%s), (%s), (%s), (%s))\n", name, parameters, arguments == "void" ? "" : arguments,
        before ? before : "(void)0", after ? after : "(void)0"
}

function finish_row(    count, names, i) {
    count = split(row_names, names, / +/)
    for (i = 1; i <= count; i++) {
        immediate = sub(/\+$/, "", names[i])
        wrap(names[i], parameters)
        if (immediate)
            wrap("I" tolower(substr(names[i], 1, 1)) substr(names[i], 2), parameters ", MPI_Request *request")
    }
    row_names = before = after = ""
}

BEGIN { print "#include \"adapters/mpi/wrapper.h\"" }
/^#/ || !NF { next }
$1 == "before" { sub(/^ *before +/, ""); before = $0; next }
$1 == "after" { sub(/^ *after +/, ""); after = $0; next }
{
    finish_row()
    row_names = parameters = $0
    sub(/ *\(.*/, "", row_names)
    gsub(/^[^(]*\(|\)$/, "", parameters)
}
END { finish_row() }
