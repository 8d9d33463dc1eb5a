// The executable that users call. Loading the libraries takes longer than all else that `exec` does, so this
// static one serves a plain `exec NAME -- CMD...` itself, and becomes the full program for anything else.
#include "base/user.hpp"
#include "cli/entry.hpp"
#include "session/exec.hpp"

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): only if logging itself throws.
    using namespace devs;
    if (count > 4 && words[1] == std::string_view("exec") && words[2][0] != '-' && words[3] == std::string_view("--")) {
        return enter([](Strings given) { return exec_in_session(given[1], {given.begin() + 3, given.end()}); }, count,
                     words);
    }
    ::execv(main_program().c_str(), words);
    log_error(
        cat("cannot start ", main_program(), ": ", std::strerror(errno), "; link to this program, do not copy it"));
    return setup_failure_status;
}
