// What the unit tests share.
#pragma once

#include <gmock/gmock.h>

#include <random>

#include "base/error.hpp"
#include "base/files.hpp"
#include "policy/policy.hpp"

namespace devs {

using namespace std::literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// The message that `action` throws; empty where it throws nothing.
inline std::string error_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "";
}

inline HostName name_of(std::string_view text) {
    return HostName::parse(text).value();
}

inline Address address_of(std::string_view text) {
    return Address::parse(text).value();
}

inline Target target_at(std::string_view text) {
    return parse_target(text, 443).value();
}

inline std::vector<Rule> rules_of(const Strings& texts, Effect effect = Effect::allow) {
    std::vector<Rule> rules;
    rules.reserve(texts.size());
    for (const auto& text : texts) rules.push_back(Rule::parse(text, effect));
    return rules;
}

inline Policy policy_of(const Strings& allow, const Strings& deny = {}) {
    return Policy({rules_of(allow), rules_of(deny, Effect::deny)});
}

// "allowed", "inspected", or the reason as the audit log words it.
inline std::string outcome(const Verdict& verdict) {
    if (const auto* blocked = std::get_if<Blocked>(&verdict)) return std::string(refusal_code(blocked->reason));
    return std::get<Allowed>(verdict).inspect ? "inspected" : "allowed";
}

class ScratchFolder {
public:
    ScratchFolder() {
        auto pattern = cat(fs::temp_directory_path(), "/devs-unit-XXXXXX");
        if (::mkdtemp(pattern.data()) == nullptr) fail_with(errno, "create ", pattern);
        path_ = pattern;
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ~ScratchFolder() {
        std::error_code ignored;
        fs::remove_all(path_, ignored);
    }

    Path operator/(const Path& name) const { return path_ / name; }

private:
    Path path_;
};

// The same choices on every run, unless --gtest_random_seed names others.
class Dice {
public:
    std::size_t below(std::size_t limit) { return engine_() % limit; }
    const std::string& pick(const Strings& choices) { return choices[below(choices.size())]; }

    std::string words_of(const Strings& choices, std::size_t count) {
        std::string text;
        while (count-- > 0) text += pick(choices);
        return text;
    }

    // As a network might deliver it: in single bytes, in a few large packets, or anything between.
    Strings cut(std::string_view bytes) {
        const std::size_t largest = std::size_t{1} << below(9);
        Strings packets;
        for (; !bytes.empty(); bytes.remove_prefix(packets.back().size())) {
            packets.emplace_back(bytes.substr(0, 1 + below(largest)));
        }
        return packets;
    }

    // With one byte changed, dropped or added.
    std::string damage(std::string bytes) {
        const auto at = below(bytes.size());
        const auto kind = below(3);
        return bytes.replace(at, kind == 0 ? 0 : 1, kind == 1 ? 0 : 1, static_cast<char>(below(256)));
    }

private:
    std::mt19937 engine_{static_cast<unsigned>(GTEST_FLAG_GET(random_seed))};
};

}  // namespace devs
