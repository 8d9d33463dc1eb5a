#pragma once

#include "base/files.hpp"
#include "policy/host.hpp"

namespace devs {

// One of npm's settings files, with `${VARIABLES}` filled in.
class Npmrc {
public:
    explicit Npmrc(std::string_view text);
    static Npmrc of_user();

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
