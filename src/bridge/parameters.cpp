#include "bridge/parameters.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace devs {
namespace {

using Type = ToolParameter::Type;

constexpr auto type_names = std::to_array<const char*>({"string", "integer", "number", "boolean", "array"});

json::object schema_of(const ToolParameter& parameter) {
    json::object schema;
    schema["type"] = type_names.at(static_cast<std::size_t>(parameter.type));
    if (!parameter.description.empty()) schema["description"] = parameter.description;
    if (parameter.minimum) schema["minimum"] = *parameter.minimum;
    if (parameter.maximum) schema["maximum"] = *parameter.maximum;
    if (!parameter.choices.empty()) schema["enum"] = json_list(parameter.choices);
    if (parameter.type == Type::string) {
        schema["maxLength"] = parameter.max_length;
        if (!parameter.allows_leading_dash) schema["pattern"] = "^([^-]|$)";
    } else if (parameter.type == Type::scalars) {
        schema["maxItems"] = parameter.max_length;
        schema["items"] =
            parse_json(R"({"anyOf":[{"type":"string"},{"type":"number"},{"type":"boolean"},{"type":"null"}]})");
    }
    return schema;
}

// Each returns what the value must be, or nothing where it is that.
std::string fault_of_text(const json::value& value, const ToolParameter& parameter) {
    if (!value.is_string()) return "be a string";
    const std::string_view text = value.get_string();
    const std::uint64_t length = std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
    if (length > parameter.max_length) return cat("have at most ", parameter.max_length, " characters");
    if (!parameter.allows_nul && text.find('\0') != std::string_view::npos) return "not hold a NUL character";
    if (!parameter.allows_leading_dash && text.starts_with('-')) return "not start with a dash; for a path, use ./";
    const auto& choices = parameter.choices;
    return choices.empty() || std::ranges::count(choices, text) != 0 ? "" : "be one of " + join(choices, ", ");
}

std::string fault_of_number(json::value& value, const ToolParameter& parameter) {
    if (!value.is_number() || !std::isfinite(value.to_number<double>())) return "be a number";
    const auto number = value.to_number<double>();
    if (parameter.type == Type::integer && !value.is_int64()) {
        if (std::trunc(number) != number || std::abs(number) > 0x1p53) return "be an integer";
        value = static_cast<std::int64_t>(number);
    }
    if (parameter.minimum && number < static_cast<double>(*parameter.minimum)) {
        return cat("be at least ", *parameter.minimum);
    }
    if (parameter.maximum && number > static_cast<double>(*parameter.maximum)) {
        return cat("be at most ", *parameter.maximum);
    }
    return "";
}

std::string fault_of(json::value& value, const ToolParameter& parameter) {
    if (parameter.type == Type::string) return fault_of_text(value, parameter);
    if (parameter.type == Type::boolean) return value.is_bool() ? "" : "be true or false";
    if (parameter.type != Type::scalars) return fault_of_number(value, parameter);
    const auto* items = value.if_array();
    if (items == nullptr || !std::ranges::all_of(*items, &json::value::is_primitive)) {
        return "be a list of strings, numbers, booleans and nulls";
    }
    return items->size() > parameter.max_length ? cat("have at most ", parameter.max_length, " items") : "";
}

}  // namespace

json::object input_schema(const std::vector<ToolParameter>& parameters) {
    json::object properties;
    json::array required;
    for (const auto& parameter : parameters) {
        properties[parameter.name] = schema_of(parameter);
        if (parameter.required) required.emplace_back(parameter.name);
    }
    return {{"type", "object"}, {"properties", properties}, {"required", required}, {"additionalProperties", false}};
}

void validate(json::value& arguments, const std::vector<ToolParameter>& parameters) {
    if (arguments.is_null()) arguments.emplace_object();
    if (!arguments.is_object()) throw InvalidArgumentsError("the arguments must be an object");
    Strings names;
    for (const auto& parameter : parameters) names.push_back(parameter.name);
    for (const auto& argument : arguments.get_object()) {
        const std::string_view name = argument.key();
        if (std::ranges::count(names, name) != 0) continue;
        throw InvalidArgumentsError(cat("unknown argument ", in_quotes(name.substr(0, 64)), "; this tool takes ",
                                        names.empty() ? "none" : join(names, ", ")));
    }
    for (const auto& parameter : parameters) {
        auto* value = arguments.get_object().if_contains(parameter.name);
        const auto fault = value != nullptr ? fault_of(*value, parameter) : parameter.required ? "be given" : "";
        if (!fault.empty()) throw InvalidArgumentsError(cat("the argument \"", parameter.name, "\" must ", fault));
    }
}

}  // namespace devs
