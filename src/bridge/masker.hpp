#pragma once

#include "bridge/json.hpp"

namespace devs {

// Keeps known secrets out of results, which end up in a model's context and in transcripts.
class Masker {
public:
    void add(std::string_view name, std::string value);

    std::string masked(std::string_view text) const;
    void mask(json::value& value) const;

private:
    struct Known {
        std::string value;
        std::string mask;
    };
    std::vector<Known> known_;  // Longest first, since one may hold another.
};

}  // namespace devs
