// Tokens that the command can use but not read. A placeholder is as long as its value, so that swapping
// one for the other changes no Content-Length, chunk size or frame length.
#pragma once

#include <deque>

#include "policy/rule.hpp"

namespace devs {

struct Secret {
    static constexpr std::size_t min_size = 6;

    // Throws where the value cannot be sent in a header, or is too short to be told from other text.
    Secret(std::string name, std::string value, std::vector<Rule> hosts);

    bool is_for(const Target& target) const;

    std::string name;
    std::string value;
    std::string placeholder;
    std::vector<Rule> hosts;
};

struct Disguise {
    std::string real;
    std::string shown;
};

// Replaces real values in a stream, however it is cut. It holds back only what could be the start of one.
class Redactor {
public:
    explicit Redactor(std::vector<Disguise> disguises) : disguises_(std::move(disguises)) {}

    void content(std::string_view bytes, std::string& out);
    // Chunk and frame headers: they keep their place, and a value is found across them.
    void framing(std::string_view bytes, std::string& out);
    void finish(std::string& out) { release(held_.size(), out); }

    std::string whole(std::string_view text) const;

private:
    void disguise(std::string& text, std::size_t before) const;  // The values that start before that offset.
    void release(std::size_t size, std::string& out);

    std::vector<Disguise> disguises_;
    std::string held_;
    std::deque<std::pair<std::size_t, std::string>> frames_;  // By offset in `held_`.
};

class Secrets {
public:
    explicit Secrets(std::vector<Secret> secrets = {}) : secrets_(std::move(secrets)) {}

    bool empty() const { return secrets_.empty(); }
    bool any_for(const Target& target) const;

    // A header's value with the real values for `target` in it. Placeholders that may not be
    // swapped here stay, and their names are added to `misdirected`.
    std::string reveal(std::string_view value, const Target& target, bool verified_tls, Strings& misdirected);

    Redactor redactor() const;

private:
    std::vector<Secret> secrets_;
    std::deque<Disguise> encoded_;  // Basic credentials that we built, which a server may echo.
};

}  // namespace devs
