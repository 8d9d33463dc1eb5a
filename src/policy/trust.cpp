#include "policy/trust.hpp"

#include "base/digest.hpp"
#include "base/user.hpp"

namespace devs {
namespace {

Path record_path(const Path& file) {
    return state_folder() / "trust" / sha256_hex(file.native());
}

std::string record_for(const Path& file, std::string_view content) {
    return cat("{\"formatVersion\":1,\"path\":", in_quotes(file.native()), ",\"sha256\":\"", sha256_hex(content),
               "\"}\n");
}

}  // namespace

bool is_trusted(const Path& file, std::string_view content) {
    return read_if_present(record_path(file)) == record_for(file, content);
}

bool was_ever_trusted(const Path& file) {
    return status_of(file) && status_of(record_path(file));
}

void record_trust(const Path& file, std::string_view content) {
    replace_file(record_path(file), record_for(file, content));
    forget_removal(file);
}

void record_removal(const Path& file) {
    replace_file(record_path(file) += ".removed", "");
}

bool was_removed_in_a_sandbox(const Path& file) {
    return status_of(record_path(file) += ".removed").has_value();
}

void forget_removal(const Path& file) {
    fs::remove(record_path(file) += ".removed");
}

}  // namespace devs
