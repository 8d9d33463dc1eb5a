#include <array>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/user.hpp"
#include "cli/command.hpp"
#include "view/homes.hpp"

namespace devs {
namespace {

bool user_agrees() {
    if (::isatty(STDIN_FILENO) == 0) {
        fail("nothing was deleted; `devs-sandbox clean --yes` deletes these without asking");
    }
    print("Delete these? [y/N] ");
    std::array<char, 64> answer{};
    const auto size = check(::read(STDIN_FILENO, answer.data(), answer.size()), "read the answer");
    return matches_any("y yes", to_lower(trim({answer.data(), static_cast<std::size_t>(size)})));
}

}  // namespace

// Trust records stay: they are decisions, not leftovers.
int clean_command(const Arguments& arguments) {
    Paths doomed;
    for (const auto& name : names_in(homes_folder())) {
        const auto home = homes_folder() / name;
        const bool in_use = is_locked(home);
        print(cat(printable(home.native()), in_use ? "  (in use, and kept)\n" : "\n"));
        if (!in_use) doomed.push_back(home);
    }
    const auto homes = doomed.size();
    for (const auto& name : names_in(logs_folder())) {
        if (!is_locked(logs_folder() / name)) doomed.push_back(logs_folder() / name);
    }
    const auto logs = doomed.size() - homes;
    if (logs > 0) print(cat(printable(logs_folder().native()), "  (", logs, logs == 1 ? " log)\n" : " logs)\n"));
    if (doomed.empty()) {
        print("Nothing to delete.\n");
        return 0;
    }
    if (!arguments.has("yes") && !user_agrees()) return 1;
    doomed.push_back(state_folder() / "cache");
    for (const auto& path : doomed) {
        if (!is_locked(path)) remove_tree(path);
    }
    print("Deleted.\n");
    return 0;
}

}  // namespace devs
