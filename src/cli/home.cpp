#include "base/error.hpp"
#include "base/log.hpp"
#include "cli/command.hpp"
#include "view/homes.hpp"

namespace devs {

int home_command(const Arguments& arguments) {
    const auto loaded = look_at(arguments);
    const auto home = private_home(loaded.config.files, loaded.project.root);
    if (!home) fail("a fresh home is in memory, and has no path outside the sandbox");
    open_private_home(*home);
    print(home->native() + '\n');
    return 0;
}

}  // namespace devs
