#pragma once

#include "support/workstation.hpp"

namespace devs::test {

// For tests that ask `policy explain`, which contacts nothing.
class Explaining : public Workstation {
protected:
    Outcome explain(const std::string& target, const Strings& options = {}) {
        return devs(Strings{"policy", "explain", target} + options);
    }

    void expect_verdicts(const Strings& options, const Strings& allowed, const Strings& refused) {
        SCOPED_TRACE(join(options, " "));
        for (const auto& target : allowed) EXPECT_THAT(explain(target, options), Exits(0)) << target;
        for (const auto& target : refused) EXPECT_THAT(explain(target, options), Exits(1)) << target;
    }

    Path write_config(std::string_view text) { return write(home / ".config/devs-sandbox/config.toml", text); }
};

}  // namespace devs::test
