#include "policy/values.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.hpp"

namespace devs {
namespace {

constexpr auto nowhere = std::string_view::npos;

// Takes `1.5` and then `m` off the front of `1.5m30s`.
std::optional<std::pair<double, std::string>> take_quantity(std::string_view& text) {
    double number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
    if (error != std::errc() || !std::isfinite(number) || number < 0) return std::nullopt;
    text.remove_prefix(end - text.begin());
    const auto unit = text.substr(0, text.find_first_of("0123456789"));
    text.remove_prefix(unit.size());
    return std::pair(number, to_lower(trim(unit)));
}

bool is_word_character(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

}  // namespace

Duration read_duration(std::string_view text) {
    static const std::map<std::string, double> units{{"ms", 1},    {"", 1e3},   {"s", 1e3},  {"m", 6e4},
                                                     {"min", 6e4}, {"h", 36e5}, {"d", 864e5}};
    double total = 0;
    for (auto rest = trim(text);;) {
        const auto part = take_quantity(rest);
        if (!part || !units.contains(part->second)) fail("expected a time such as 500ms, 30s, 5m or 1h30m");
        total += part->first * units.at(part->second);
        if (rest.empty()) break;
    }
    if (total > 3650 * units.at("d")) fail("a time is at most 3650d");
    return Duration(std::llround(total));
}

std::uint64_t read_size(std::string_view text) {
    text = trim(text);
    const auto part = take_quantity(text);
    auto unit = part ? part->second : "?";
    if (unit.ends_with('b')) unit.pop_back();
    if (unit.size() == 2 && unit.ends_with('i')) unit.pop_back();
    const auto power = unit.empty() ? 0 : std::string_view(" kmgt").find(unit);
    if (!text.empty() || power == nowhere || unit.size() > 1) fail("expected a size such as 512M or 4G");
    const double bytes = std::ldexp(part->first, static_cast<int>(10 * power));
    if (bytes < 0x1p20 || bytes > 0x1p60) fail("expected a size of at least 1M, such as 512M or 4G");
    return static_cast<std::uint64_t>(bytes);
}

std::uint64_t read_count(std::string_view text, std::uint64_t least, std::uint64_t most) {
    const auto number = parse_number(trim(text));
    if (!number || *number < least || *number > most) fail("expected a whole number from ", least, " to ", most);
    return *number;
}

double read_cpus(std::string_view text) {
    text = trim(text);
    const auto part = take_quantity(text);
    if (!part || !part->second.empty() || !text.empty() || part->first < 0.01 || part->first > 65536) {
        fail("expected a number of processors such as 2 or 0.5");
    }
    return part->first;
}

Port read_port(std::string_view text) {
    return static_cast<Port>(read_count(text, 1, 65535));
}

Endpoint read_dns_server(std::string_view text) {
    const auto target = parse_target(trim(text), 53);
    if (!target || target->address() == nullptr) fail("expected an address such as 192.0.2.53 or [2001:db8::53]:5353");
    return {*target->address(), target->port};
}

PublishedPort read_published_port(std::string_view text) {
    const auto colon = text.find(':');
    if (colon != text.rfind(':')) fail("expected PORT or HOSTPORT:PORT; it listens on the host's loopback alone");
    return {read_port(text.substr(0, colon)), read_port(text.substr(colon + 1))};
}

std::string read_variable_name(std::string_view text, bool wildcard) {
    text = trim(text);
    const auto fits = [&](char letter) {
        return is_word_character(letter) || letter == '.' || letter == '-' || (wildcard && letter == '*');
    };
    if (text.empty() || !std::ranges::all_of(text, fits)) fail("expected a variable's name, such as MY_TOKEN");
    return std::string(text);
}

std::string read_choice(std::string_view text, std::string_view names) {
    auto name = to_lower(trim(text));
    const auto views = split(names, " ");
    const Strings known(views.begin(), views.end());
    if (std::ranges::count(known, name) == 0) {
        fail(in_quotes(text), " is not one of ", join(known, ", "), suggestion(name, known));
    }
    return name;
}

std::string read_plain_name(std::string_view text) {
    const auto fits = [](char letter) { return is_word_character(letter) || letter == '.' || letter == '-'; };
    if (text.empty() || text.size() > 64 || !is_word_character(text[0]) || !std::ranges::all_of(text, fits)) {
        fail("bad name ", in_quotes(text.substr(0, 80)),
             ": use up to 64 letters, digits, \"_\", \".\" and \"-\", starting with a letter or digit");
    }
    return std::string(text);
}

}  // namespace devs
