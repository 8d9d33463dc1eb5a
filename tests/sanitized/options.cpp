// Linked into every sanitized program. The environment would not do: tests clear it, and check what is withheld of it.
#include <cerrno>
#include <string_view>

#ifndef DEVS_REPORTS
#define DEVS_REPORTS "."  // For the linter; tests/sanitized/run names the folder.
#endif

// A supervisor's standard error may be /dev/null, so each report goes to a file.
#define DEVS_REPORT_OPTIONS "log_path=" DEVS_REPORTS "/report:print_stacktrace=1"

extern "C" {

const char* __asan_default_options() {
    return DEVS_REPORT_OPTIONS;
}

const char* __ubsan_default_options() {
    return DEVS_REPORT_OPTIONS;
}

// The search for leaks needs ptrace, which a supervisor gives up. It also leaves its event loop to the process's end.
int __lsan_is_turned_off() {
    const std::string_view name = program_invocation_short_name;
    return name == "devs-sandbox" || name == "devs-sandbox-main" ? 1 : 0;
}
}
