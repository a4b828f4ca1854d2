# Expands calls.table, whose first lines describe its form, into one line for each function:
#
#   CALL(name, (parameters), (arguments), (parameters as machine words), (stand-ins),
#        (before), (sizes), (after), (first), is persistent, is collective, polls)
#
# A stand-in declares a name that the hooks use, where the function has no such parameter.
# The parameters after the gap in a function's list are its local variables.

function code_of(word) {
    return word in hook ? hook[word] : ""
}

function name_of(parameter) {
    sub(/\[\]$/, "", parameter)
    sub(/.*[ *]/, "", parameter)
    return parameter
}

# These have 64 bits even where a pointer has fewer.
function word_type_of(parameter) {
    return parameter ~ /^MPI_(Count|Offset) [a-z_]*$/ ? "int64_t" : "machine_word"
}

function stand_in(name, arguments) {
    return index(", " arguments ",", ", " name ",") ? "" : "WITHOUT_" toupper(name) " "
}

function print_call(name, parameters, is_persistent,
                    list, count, i, comma, arguments, words, stand_ins) {
    count = split(parameters, list, /, */)
    for (i = 1; i <= count; i++) {
        arguments = arguments comma name_of(list[i])
        words = words comma word_type_of(list[i]) " " name_of(list[i])
        comma = ", "
    }
    stand_ins = stand_in("request", arguments) stand_in("comm", arguments) \
        stand_in("root", arguments)
    printf "CALL(%s, (%s), (%s), (%s), (%s), ", name, parameters, arguments, words, stand_ins
    printf "(%s), (%s), (%s), (%s), ", code_of("before"), code_of("sizes"), code_of("after"),
        code_of("first")
    printf "%d, %d, %d)\n", is_persistent, code_of("after") ~ /^COLLECTIVE/, "polls" in hook
}

function print_both_widths(name, parameters, is_persistent,    narrow, wide) {
    narrow = parameters
    gsub(/COUNT|DISPLACEMENT/, "int", narrow)
    print_call(name, narrow, is_persistent)
    if (narrow == parameters)
        return
    wide = parameters
    gsub(/COUNT/, "MPI_Count", wide)
    gsub(/DISPLACEMENT/, "MPI_Aint", wide)
    print_call(name "_c", wide, is_persistent)
}

function print_forms(name,    has_persistent, has_immediate) {
    has_persistent = sub(/\*$/, "", name)
    has_immediate = sub(/\+$/, "", name)
    print_both_widths(name, row_parameters, 0)
    if (has_immediate)
        print_both_widths("I" tolower(substr(name, 1, 1)) substr(name, 2),
                          row_parameters ", MPI_Request *request", 0)
    if (has_persistent)
        print_both_widths(name "_init", row_parameters ", MPI_Info info, MPI_Request *request", 1)
}

function finish_row(    count, names, i) {
    count = split(row_names, names, / +/)
    for (i = 1; i <= count; i++)
        print_forms(names[i])
    split("", hook)
}

/^#/ || !NF {
    next
}

# A hook of the latest row.
/^ / {
    hook_word = $1
    sub(/^ *[a-z]+ */, "")
    hook[hook_word] = hook[hook_word] $0 "; "
    next
}

{
    finish_row()
    row_names = $0
    sub(/ *\(.*/, "", row_names)
    row_parameters = $0
    gsub(/^[^(]*\(|\)$/, "", row_parameters)
}

END {
    finish_row()
}
