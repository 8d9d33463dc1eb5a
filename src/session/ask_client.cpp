#include "session/ask_client.hpp"

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/packet.hpp"
#include "init/client.hpp"
#include "sandbox/launcher.hpp"
#include "view/npmrc.hpp"
#include "view/plan.hpp"

namespace devs {
namespace {

constexpr Duration patience = std::chrono::seconds(30);

std::string own_npmrc(const Path& project) {
    const auto file = read_user_file(Npmrc::users_file(), project);
    return file.is_the_projects ? "" : Npmrc(file).harmless_lines();
}

std::string fingerprint(const Strings& command, const Path& project) {
    std::error_code ignored;
    const auto program = find_on_path(command[0]).value_or("");
    const auto real = fs::canonical(program, ignored);
    const auto node = fs::canonical(find_on_path("node").value_or(""), ignored);
    const auto home = home_folder();
    auto text = join(command, " ");
    for (const auto& file :
         {real, real.parent_path().parent_path() / "npmrc", program.parent_path().parent_path() / "etc/npmrc",
          node.parent_path().parent_path() / "etc/npmrc", Path("/etc/npmrc")}) {
        struct stat status{};
        ::stat(file.c_str(), &status);
        text += cat('\n', file, status.st_ino, ' ', status.st_ctim.tv_sec, ' ', status.st_ctim.tv_nsec);
    }
    for (const auto& path :
         {home / ".yarnrc", home / ".yarnrc.yml", xdg_folder("XDG_CONFIG_HOME", ".config") / "pnpm/rc"}) {
        const auto file = read_user_file(path, project);
        text += cat('\n', path, file.is_the_projects ? "" : file.text);
    }
    for (const auto& [name, value] : all_variables()) {
        if (contains(to_lower(name), "registry")) text += cat('\n', name, '=', value);
    }
    return sha256_hex(text + own_npmrc(project));
}

std::string run_offline(const Strings& arguments, const Path& project) {
    Config config;
    config.files.fresh_home = true;
    auto planned = plan_view(config, Project(), {.services = Address::loopback(true), .withheld_project = project},
                             own_npmrc(project));
    seal_view(planned, config);
    Sandbox sandbox(false);
    sandbox.build(planned.view.mounts());
    sandbox.await_ready();  // The listeners close here, so any connection is refused at once.

    auto output = make_pipe();
    using enum init::StreamSource;
    planned.variables["npm_config_update_notifier"] = "false";
    const auto job = init::spawn(sandbox.control(), {arguments, planned.variables, planned.folder},
                                 {.streams = {null, passed, null}}, {output.second.get()});
    output.second.reset();
    init::Message end{init::Message::Kind::failed};
    if (wait_readable(job.get(), patience)) receive_value(job.get(), end);
    sandbox.init().kill();
    const bool succeeded = end.kind == init::Message::Kind::ended && end.value == 0;
    return succeeded ? read_all(output.first.get(), "the client's answer") : "";
}

}  // namespace

std::string ask_client(const Strings& command, const Path& project) {
    // A reload comes when this process can no longer start sandboxes.
    static std::map<Strings, std::string> answers;
    const auto cache = state_folder() / "cache" / ("answer-" + fingerprint(command, project).substr(0, 32));
    if (auto cached = read_if_present(cache)) return answers[command] = *std::move(cached);
    if (const auto known = answers.find(command); known != answers.end()) return known->second;
    if (names_in("/proc/self/task").size() > 1) {
        fail("a running session cannot ask ", command[0], " for its registry; run `devs-sandbox policy show` first");
    }
    auto answer = answers[command] = run_offline(command, project);
    if (!answer.empty()) replace_file(cache, answer);
    return answer;
}

}  // namespace devs
