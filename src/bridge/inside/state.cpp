#include <arpa/inet.h>

#include <algorithm>
#include <map>

#include "base/files.hpp"
#include "bridge/inside/tools.hpp"
#include "bridge/layout.hpp"
#include "bridge/output.hpp"
#include "bridge/state_tree.hpp"

namespace devs::inside {
namespace {

// Empty where the process has ended meanwhile.
std::string read_proc(const Path& path) {
    try {
        return read_file("/proc" / path);
    } catch (const Error&) {
        return "";
    }
}

std::vector<std::uint64_t> process_ids() {
    std::vector<std::uint64_t> ids;
    for (const auto& name : names_in("/proc")) {
        if (const auto id = parse_number(name)) ids.push_back(*id);
    }
    std::ranges::sort(ids);
    return ids;
}

json::array list_processes() {
    json::array processes;
    for (const auto id : process_ids()) {
        const auto stat = read_proc(cat(id, "/stat"));
        // The name is in brackets, and may hold anything.
        const auto name_start = stat.find('(') + 1;
        const auto name_end = stat.rfind(')');
        const auto fields = split(std::string_view(stat).substr(name_end + 1), " ");
        if (fields.size() < 22) continue;
        auto command = read_proc(cat(id, "/cmdline"));
        std::ranges::replace(command, '\0', ' ');
        processes.push_back(json::object{{"pid", id},
                                         {"parentPid", parse_number(fields[1]).value_or(0)},
                                         {"name", json_text(stat.substr(name_start, name_end - name_start))},
                                         {"state", fields[0]},
                                         {"command", json_text(capped(trim(command), 2000))},
                                         {"residentBytes", parse_number(fields[21]).value_or(0) * ::getpagesize()}});
    }
    return processes;
}

// By the text of the link in /proc/PID/fd.
std::map<std::string, std::uint64_t> descriptor_owners() {
    std::map<std::string, std::uint64_t> owners;
    for (const auto id : process_ids()) {
        const Path folder = cat("/proc/", id, "/fd");
        std::error_code closed;
        for (const auto& name : names_in(folder)) owners.emplace(fs::read_symlink(folder / name, closed), id);
    }
    return owners;
}

// The kernel prints each 32 bits as a number in this machine's byte order.
std::string address_from_hex(std::string_view hex) {
    std::array<std::uint32_t, 4> words{};
    for (std::size_t at = 0; at < hex.size() / 8; ++at) {
        words.at(at) = parse_number(hex.substr(at * 8, 8), 16).value_or(0);
    }
    std::array<char, INET6_ADDRSTRLEN> text{};
    return ::inet_ntop(hex.size() == 8 ? AF_INET : AF_INET6, words.data(), text.data(), text.size());
}

json::array list_listeners() {
    const auto owners = descriptor_owners();
    json::array listeners;
    for (const std::string_view table : {"tcp", "tcp6", "udp", "udp6"}) {
        const auto waiting = table.starts_with("tcp") ? "0A" : "07";
        const auto text = read_proc(cat("net/", table));
        for (const auto line : lines(text)) {
            const auto fields = split(line, " ");
            if (fields.size() < 10 || fields[3] != waiting) continue;
            const auto local = split(fields[1], ":");
            json::object listener{{"protocol", table.substr(0, 3)},
                                  {"address", address_from_hex(local.at(0))},
                                  {"port", parse_number(local.at(1), 16).value_or(0)}};
            const auto owner = owners.find(cat("socket:[", fields[9], ']'));
            if (owner != owners.end()) listener["pid"] = owner->second;
            listeners.push_back(std::move(listener));
        }
    }
    return listeners;
}

json::value read_app(std::string_view name) {
    const auto file = Path(app_state_folder) / cat(name, ".json");
    const auto text = read_if_present(file);
    if (!text) fail("there is no ", file, "; the workload writes it, as $MCP_STATE_DIR/NAME.json");
    try {
        return parse_json(*text);
    } catch (const Error& error) {
        fail(file, ": ", error.what());
    }
}

json::object read_apps() {
    json::object apps;
    for (const Path name : names_in(app_state_folder)) {  // NOLINT(performance-implicit-conversion-in-loop)
        if (name.extension() != ".json") continue;
        auto& state = apps[json_text(name.stem().native())];
        try {
            state = read_app(name.stem().native());
        } catch (const Error& error) {
            state = json_text(cat('[', error.what(), ']'));
        }
    }
    return apps;
}

}  // namespace

json::object inspect_state(const json::value& request) {
    const auto path = split(text_of(request, "path"), "/");
    const auto keys = std::span(path).subspan(1);
    const auto depth = member(request, "depth").to_number<std::size_t>();
    if (path[0] == "processes") return view_state(list_processes(), keys, depth);
    if (path[0] == "listeners") return view_state(list_listeners(), keys, depth);
    if (keys.empty()) return view_state(read_apps(), keys, depth);
    return view_state(read_app(keys[0]), keys.subspan(1), depth);
}

}  // namespace devs::inside
