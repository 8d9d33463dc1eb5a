#include "bridge/state_tree.hpp"

#include "bridge/output.hpp"

namespace devs {
namespace {

json::value& child_of(json::value& parent, std::string_view key) {
    if (auto* list = parent.if_array()) {
        const auto index = parse_number(key);
        if (index && *index < list->size()) return (*list)[*index];
        fail("there is no item ", in_quotes(key), " in this list of ", list->size());
    }
    auto* object = parent.if_object();
    if (object == nullptr) fail("there is no ", in_quotes(key), ": the path ends before it");
    if (auto* found = object->if_contains(key)) return *found;
    Strings keys;
    for (const auto& each : *object) keys.emplace_back(each.key());
    fail("there is no ", in_quotes(key), "; the keys are: ", capped(join(keys, ", "), 1000));
}

void prune(json::value& value, std::size_t depth) {
    if (depth == 0 && value.is_structured()) {
        value = "[pruned]";
    } else if (auto* list = value.if_array()) {
        for (auto& item : *list) prune(item, depth - 1);
    } else if (auto* object = value.if_object()) {
        for (auto& each : *object) prune(each.value(), depth - 1);
    }
}

}  // namespace

json::object view_state(json::value root, std::span<const std::string_view> keys, std::size_t depth) {
    auto* chosen = &root;
    for (const auto key : keys) chosen = &child_of(*chosen, key);
    prune(*chosen, depth);
    json::object result;
    if (const auto text = to_json(*chosen); text.size() > max_tool_output) {
        result["state"] = json_text(capped(text, max_tool_output));
        result["truncated"] = true;
    } else {
        result["state"] = std::move(*chosen);
    }
    return result;
}

}  // namespace devs
