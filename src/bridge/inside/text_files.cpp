#include <fcntl.h>

#include <algorithm>

#include "base/user.hpp"
#include "bridge/inside/tools.hpp"
#include "bridge/output.hpp"

namespace devs::inside {
namespace {

constexpr std::size_t max_entries = 10'000;
constexpr int never_wait = O_NONBLOCK | O_NOCTTY;

struct stat status_of_open(const Fd& file, const Path& path) {
    struct stat status{};
    check(::fstat(file.get(), &status), "look at ", path);
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) fail(path, " is not a regular file");
    return status;
}

Path path_in(const json::value& request) {
    const auto path = text_of(request, "path");
    return path == "~" || path.starts_with("~/") ? expand_path(path, "/") : Path(path);
}

json::object list_folder(const Path& path) {
    auto names = names_in(path);
    const bool is_cut = names.size() > max_entries;
    if (is_cut) names.resize(max_entries);
    for (auto& name : names) name += is_folder(path / name) ? "/" : "";
    return {{"entries", json_list(names)}, {"truncated", is_cut}};
}

// Files in /proc claim to be empty, so this reads to the end, or to just past the limit.
std::string read_from(const Fd& file, std::int64_t offset, const Path& path) {
    std::string content;
    std::array<char, 65536> block;
    while (content.size() <= max_tool_output) {
        const auto size = ::pread(file.get(), block.data(), block.size(), offset + std::ssize(content));
        if (check(size, "read ", path) == 0) break;
        content.append(block.data(), size);
    }
    return content;
}

}  // namespace

json::object read_text(const json::value& request) {
    const auto path = path_in(request);
    const auto* given = member(request, "offset").if_int64();
    const auto offset = given == nullptr ? 0 : *given;
    const auto file = open_file(path, O_RDONLY | never_wait);
    const auto status = status_of_open(file, path);
    if (S_ISDIR(status.st_mode)) return list_folder(path);

    auto content = read_from(file, offset, path);
    json::object result{{"size", status.st_size}, {"truncated", content.size() > max_tool_output}};
    if (content.size() > max_tool_output) {
        auto end = max_tool_output;
        while (end > max_tool_output - 3 && (content[end] & 0xc0) == 0x80) --end;  // Not within a character.
        content.resize(end);
        const auto next = offset + std::ssize(content);
        content += cut_mark(std::max<std::int64_t>(status.st_size - next, 1));
        result["nextOffset"] = next;
    }
    if (offset > 0) result["offset"] = offset;
    result["content"] = json_text(content);
    return result;
}

// In place, so that the file keeps its mode and its links.
json::object write_text(const json::value& request) {
    const auto path = path_in(request);
    const auto content = text_of(request, "content");
    std::error_code error;
    if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
    if (error) fail_with(error.value(), "make the folder ", path.parent_path());
    const auto file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC | never_wait, 0666);
    status_of_open(file, path);
    write_all(file.get(), content, path);
    return {{"bytesWritten", content.size()}};
}

}  // namespace devs::inside
