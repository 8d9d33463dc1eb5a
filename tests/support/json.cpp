#include "support/json.hpp"

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "base/error.hpp"

namespace devs::test {
namespace {

void flatten(const boost::json::value& value, const std::string& path, Fields& fields) {
    const auto prefix = path.empty() ? path : path + ".";
    if (const auto* object = value.if_object(); object && !object->empty()) {
        for (const auto& member : *object) flatten(member.value(), prefix + std::string(member.key()), fields);
    } else if (const auto* array = value.if_array(); array && !array->empty()) {
        for (std::size_t index = 0; index < array->size(); ++index) {
            flatten((*array)[index], cat(prefix, index), fields);
        }
    } else {
        fields[path] = value.is_string() ? std::string(value.get_string()) : boost::json::serialize(value);
    }
}

}  // namespace

Fields parse_json(std::string_view text) {
    boost::json::error_code error;
    const auto value = boost::json::parse(text, error);
    if (error) fail("not JSON (", error.message(), "): ", text.substr(0, 2000));
    Fields fields;
    flatten(value, "", fields);
    return fields;
}

AuditLog AuditLog::read(const Path& file) {
    AuditLog log{read_file(file)};
    for (const auto line : lines(log.text)) log.events.push_back(parse_json(line));
    return log;
}

std::vector<Fields> AuditLog::find(const std::string& event, const Fields& fields) const {
    std::vector<Fields> found;
    for (const auto& line : events) {
        if (line.at("event") == event && std::includes(line.begin(), line.end(), fields.begin(), fields.end())) {
            found.push_back(line);
        }
    }
    return found;
}

std::uint64_t AuditLog::count(const std::string& event, const Fields& fields) const {
    std::uint64_t total = 0;
    for (const auto& line : find(event, fields)) total += line.contains("count") ? std::stoull(line.at("count")) : 1;
    return total;
}

}  // namespace devs::test
