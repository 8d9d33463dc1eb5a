// What a worker does. A request holds the tool's arguments, which are valid already, and `project`.
// Each throws with a message for the client.
#pragma once

#include "bridge/json.hpp"

namespace devs::inside {

json::object read_text(const json::value& request);
json::object write_text(const json::value& request);
json::object execute_query(const json::value& request);
json::object inspect_state(const json::value& request);

// Its request also has the configured `command` and `report`, and `timeoutMs`.
json::object run_tests(const json::value& request);

}  // namespace devs::inside
