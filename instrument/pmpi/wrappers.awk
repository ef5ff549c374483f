# Writes the PMPI wrappers for calls.txt.
#
# Both MPI_X and PMPI_X are defined, because Fortran bindings go straight to PMPI_X. Calls that
# the MPI library or the profiler makes from inside a wrapper are passed on uncounted.
#
# MPI is asked about the program's arguments only once the call has succeeded. A question about a bad
# one would raise an error of its own, perhaps with another handler than the call's.
function trim(text) {
    gsub(/^[ \t]+|[ \t]+$/, "", text)
    return text
}

# Whom the call needs, from its parameters and from what is noted of it.
function partner(has, note,    peers) {
    peers = "comm" in has ? "peers_of_known_comm(comm)" : "win" in has ? "peers_of_window(win)" : "file" in has ? "peers_of_file(file)" : ""
    if (kind == "point_to_point" && "source" in has)
        return "NEEDS_SENDER, " peers ", source, " ("recv_tag" in has ? "recv_tag" : "tag")
    if (kind == "point_to_point" && "peer" in has)
        return "NEEDS_RECEIVER, " peers ", peer, tag"
    if (peers != "" && note ~ /note_(collective|new_|fence|file_collective|file_opened)/)
        return "NEEDS_ALL, " peers ", 0, 0"
    return "NEEDS_NOBODY, NULL, 0, 0"
}

function emit(name, extra, large, note,    names, total, i, declared, passed, has, access) {
    total = split(shape[1] " " extra, names, " ")
    for (i = 1; i <= total; i++) {
        declared = declared (i > 1 ? ", " : "") (large && names[i] in large_types ? large_types[names[i]] : types[names[i]]) " " names[i]
        passed = passed (i > 1 ? ", " : "") names[i]
        has[names[i]]
    }
    access = kind != "file" ? "NONE" : name ~ /_i?read/ ? "READ" : name ~ /write|sync/ ? "WRITE" : "OTHER"
    if (kind == "file" && "request" in has)
        note = note "; note_file_request(&call, request)"
    printf "static Callee routine_%s = {.name = \"MPI_%s\", .kind = KIND_%s, .access = ACCESS_%s};\n", name, name, toupper(kind), access
    printf "static inline int wrap_%s(Entry entry, const void *caller%s)\n{\n", name, total ? ", " declared : ""
    declared = total ? declared : "void"
    printf "    int (*next)(%s) = (int (*)(%s))next_function(&routine_%s, entry);\n", declared, declared, name
    printf "    if (call_in_progress.routine)\n        return next(%s);\n", passed
    if (!("request" in has) && note ~ /request\)/)
        print "    MPI_Request *request = NULL;"
    printf "    MpiCall call;\n    call_open(&call, &routine_%s);\n", name
    printf "    if (arguments_are_trusted)\n        call_in_progress.bytes = call.bytes = %s;\n", trim(shape[2])
    printf "    if (call.counted) {\n        %s;\n        ledger_lock();\n", trim(shape[3])
    printf "        call_start(&call, caller, (Partner){%s});\n    }\n", partner(has, note)
    printf "    int outcome = next(%s);\n", passed
    printf "    if (call.counted) {\n        call_stop(&call);\n"
    printf "        if (outcome == MPI_SUCCESS && !call_in_progress.failed%s) {\n", "comm" in has ? " && peers_of_comm(comm)" : ""
    printf "            if (!arguments_are_trusted)\n                call.bytes = %s;\n", trim(shape[2])
    printf "            %s;\n        }\n", trim(note)
    printf "        call_record(&call);\n    }\n    call_in_progress.routine = NULL;\n    return outcome != MPI_SUCCESS ? outcome : call_in_progress.owed_error;\n}\n"
    for (i = split("PMPI MPI", names, " "); i > 0; i--)
        printf "EXPORTED int %s_%s(%s)\n{\n    return wrap_%s(ENTRY_%s, __builtin_return_address(0)%s);\n}\n", names[i], name, declared, name, names[i], total ? ", " passed : ""
}

function emit_both_sizes(name, extra, note, release,    names, i, has_large_form) {
    for (i = split(shape[1], names, " "); i > 0; i--)
        has_large_form = has_large_form || names[i] in large_types
    print "#if 10 * MPI_VERSION + MPI_SUBVERSION >= " release
    emit(name, extra, 0, note)
    print "#if MPI_VERSION >= 4"
    if (has_large_form)
        emit(name "_c", extra, 1, note)
    print "#endif\n#endif"
}

BEGIN {
    print "// Generated from instrument/pmpi/calls.txt."
    print "#include \"instrument/pmpi/notes.h\"\n"
}
/^#/ || NF == 0 { next }
$1 == "type" {
    split(substr($0, 6), sides, "=")
    total = split(sides[2], names, " ")
    forms = split(sides[1], form, ", or ")
    for (i = 1; i <= total; i++) {
        types[names[i]] = trim(form[1])
        if (forms == 2)
            large_types[names[i]] = trim(form[2])
    }
    next
}
$1 == "kind" { kind = $2; next }
$1 == "shape" { split(substr($0, 7), shape, "|"); next }
{
    for (field = 1; field <= NF; field++) {
        name = $field
        nonblocking = sub(/\+$/, "", name)
        persistent = sub(/!$/, "", name)
        release = sub(/^4:/, "", name) ? 40 : sub(/^4\.1:/, "", name) ? 41 : 30
        emit_both_sizes(name, nonblocking ? "request" : "", shape[4], release)
        note = shape[4]
        if (persistent && sub(/note_collective/, "note_persistent_collective", note))
            emit_both_sizes(name "_init", "info request", note, 40)
    }
}
