#pragma once

#include "policy/host.hpp"
#include "view/user_file.hpp"

namespace devs {

// One of npm's settings files, with `${VARIABLES}` filled in.
class Npmrc {
public:
    // One that is the project's keeps its variables as written, and gives no token.
    explicit Npmrc(const UserFile& file);
    static Path users_file();

    struct Token {
        std::string key;  // `//host/path/:_authToken`
        Target registry;
        std::string value;
    };
    std::vector<Token> tokens() const;

    // The line that gives npm `placeholder` in place of that token.
    std::string line_for(const Token& token, const std::string& placeholder) const;

    std::optional<std::string> value(std::string_view key) const;

    // Registry addresses and protective or harmless settings; no credential.
    std::string harmless_lines() const;

private:
    std::vector<std::pair<std::string, std::string>> entries_;
};

}  // namespace devs
