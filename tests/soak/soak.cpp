#include "soak/soak.hpp"

#include "base/error.hpp"

namespace devs::test {

int short_or_full(int brief, int full) {
    const char* chosen = getenv("DEVS_SOAK");
    if (!chosen || !*chosen) return brief;
    if (!equals_ignoring_case(chosen, "full")) fail("DEVS_SOAK must be \"full\" or unset, not ", in_quotes(chosen));
    return full;
}

Soak::Soak() {
    for (const char* name : {"client.py", "mixed.py"}) install_program(source_folder / "tests/soak" / name);
    issue_certificate("*." + own);
}

Strings Soak::route_rules() {
    return allow("plain." + own, cat("tunnelled.", own, ":*"), cat("inspected.", own, "/*"));
}

void Soak::start_nginx() {
    serve(Side::internet, own_address + ":80",
          {"nginx", "-e", scratch / "nginx.err", "-c", source_folder / "tests/soak/nginx.conf"});
}

void Soak::start_client(const Strings& run_options, int open_files) {
    // Root sets the limit, since it may be above the machine's usual one.
    const Strings limited{"prlimit", cat("--nofile=", open_files), "as-user", product, "run"};
    client_.emplace(start(limited + route_rules() + run_options + Strings{"--", "client.py"},
                          {.user = User::root, .deadline = 5 * patience}));
    client_->await_output("ready\n");
    first_descriptors_ = descriptors();
}

std::size_t Soak::descriptors() const {
    return std::distance(fs::directory_iterator(proc("fd")), {});
}

std::uint64_t Soak::processor_ms() const {
    const auto stat = read_file(proc("stat"));
    const auto fields = split(stat, " ");
    return (parse_number(fields.at(13)).value() + parse_number(fields.at(14)).value()) * 1000 / sysconf(_SC_CLK_TCK);
}

testing::AssertionResult Soak::descriptors_return() const {
    if (eventually([&] { return descriptors() <= first_descriptors_ + shared_pipe_ends; })) {
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << descriptors() << " descriptors, from " << first_descriptors_;
}

std::uint64_t Soak::status_bytes(std::string_view key) const {
    const auto status = read_file(proc("status"));
    return std::stoull(status.substr(status.find(key) + key.size())) * 1024;
}

}  // namespace devs::test
