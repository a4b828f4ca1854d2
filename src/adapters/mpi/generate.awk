# Expands calls.table, whose first lines describe its form, into one line for each function:
# CALL(name, (parameters), (arguments), (parameters as words), (before), (sizes), (after), (first),
#      persistent, collective, polls)

function code_of(word) {
    return word in hook ? hook[word] : "(void)0"
}

function print_call(name, parameters, persistent,    list, count, i, wide, arguments, words) {
    count = split(parameters, list, /, */)
    for (i = 1; i <= count; i++) {
        wide = list[i] ~ /^MPI_(Count|Offset) [a-z_]*$/
        sub(/\[\]$/, "", list[i])
        sub(/.*[ *]/, "", list[i])
        arguments = arguments (i > 1 ? ", " : "") list[i]
        words = words (i > 1 ? ", " : "") (wide ? "int64_t " : "word ") list[i]
    }
    printf "CALL(%s, (%s), (%s), (%s), (%s), (%s), (%s), (%s), %d, %d, %d)\n", name, parameters, arguments, words,
        code_of("before"), code_of("sizes"), code_of("after"), code_of("first"), persistent,
        code_of("after") ~ /^COLLECTIVE/, "polls" in hook
}

function print_sizes(name, parameters, persistent,    large) {
    large = parameters
    gsub(/COUNT|PLACE/, "int", parameters)
    print_call(name, parameters, persistent)
    if (gsub(/COUNT/, "MPI_Count", large) + gsub(/PLACE/, "MPI_Aint", large))
        print_call(name "_c", large, persistent)
}

function finish_row(    count, names, i, persistent, immediate) {
    count = split(row_names, names, / +/)
    for (i = 1; i <= count; i++) {
        persistent = sub(/\*$/, "", names[i])
        immediate = sub(/\+$/, "", names[i])
        print_sizes(names[i], parameters, 0)
        if (immediate)
            print_sizes("I" tolower(substr(names[i], 1, 1)) substr(names[i], 2), parameters ", MPI_Request *request", 0)
        if (persistent)
            print_sizes(names[i] "_init", parameters ", MPI_Info info, MPI_Request *request", 1)
    }
    split("", hook)
}

/^#/ || !NF { next }
/^ / { word = $1; sub(/^ *[a-z]+ +/, ""); hook[word] = $0; next }
{
    finish_row()
    row_names = parameters = $0
    sub(/ *\(.*/, "", row_names)
    gsub(/^[^(]*\(|\)$/, "", parameters)
}
END { finish_row() }
