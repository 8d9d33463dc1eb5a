// Readers for the values of options. Each throws with the form it expects.
#pragma once

#include "policy/config.hpp"

namespace devs {

Duration read_duration(std::string_view text);   // `500ms`, `30`, `5m`, `1h30m`
std::uint64_t read_size(std::string_view text);  // `512M`, `4G`, `1.5GiB`; powers of 1024.
std::uint64_t read_count(std::string_view text, std::uint64_t least, std::uint64_t most);
double read_cpus(std::string_view text);
Port read_port(std::string_view text);
Endpoint read_dns_server(std::string_view text);
PublishedPort read_published_port(std::string_view text);
std::string read_variable_name(std::string_view text, bool wildcard);
std::string read_choice(std::string_view text, std::string_view names);  // The names have spaces between them.

// For sessions and homes, whose names become file names.
std::string read_plain_name(std::string_view text);

}  // namespace devs
