#include "container/container.hpp"

#include <fcntl.h>
#include <sys/syscall.h>

#include <boost/json/serialize.hpp>
#include <csignal>

#include "base/error.hpp"
#include "base/packet.hpp"
#include "container/binds.hpp"
#include "container/engine.hpp"
#include "init/client.hpp"
#include "io/sockets.hpp"
#include "sandbox/launcher.hpp"
#include "sandbox/mask_keeper.hpp"
#include "sandbox/resource_group.hpp"

namespace devs {
namespace {

namespace json = boost::json;

constexpr auto service_address = "127.77.0.1";
constexpr auto init_inside = "/.devs-sandbox-init";
constexpr auto socket_name = "init.sock";

// A process of its own, so that the container and our files also go after `kill -9` of the supervisor.
class Janitor {
public:
    Janitor(const Engine& engine, const std::string& name, const Path& stage)
        : lifeline_(make_pipe()), process_(0, [&] { return tidy_up(engine, name, stage); }) {}
    Janitor(const Janitor&) = delete;

    ~Janitor() {
        lifeline_.second.reset();
        process_.wait();
    }

private:
    int tidy_up(const Engine& engine, const std::string& name, const Path& stage) const {
        ::setsid();
        ::dup2(lifeline_.first.get(), STDIN_FILENO);
        ::syscall(SYS_close_range, 1, ~0U, 0);
        wait_readable(STDIN_FILENO, Duration(-1));
        try {
            // A container that exits just then makes Podman fail the first try. 409: it is being removed already.
            const auto remove = [&] {
                return engine.call("DELETE", cat("/containers/", name, "?force=true&v=true")).status;
            };
            auto status = remove();
            if (status >= 500) status = remove();
            if (status == 409) engine.call("POST", cat("/containers/", name, "/wait?condition=removed"));
        } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): an engine that is gone runs no container.
        }
        remove_tree(stage);
        return 0;
    }

    FdPair lifeline_;
    Child process_;
};

// The file of this process's cgroup that counts kills for memory, in version 1 or 2.
Path memory_events_of(pid_t process) {
    Path file;
    const auto groups = read_if_present(cat("/proc/", process, "/cgroup")).value_or("");
    for (const auto line : lines(groups)) {
        const auto group = line.substr(line.find('/') + 1);
        if (contains(line, ":memory:")) return Path("/sys/fs/cgroup/memory") / group / "memory.oom_control";
        if (line.starts_with("0::")) file = Path("/sys/fs/cgroup") / group / "memory.events";
    }
    return file;
}

class ContainerEnclosure : public Enclosure {
public:
    Surroundings prepare(const Config& config) override {
        if (config.nested) fail("--nested does not work with --docker, whose own filter forbids namespaces");
        auto& engine = engine_.emplace();
        about_engine_ = engine.require("ask the container engine about itself", "GET", "/info");
        const auto image = engine.image(*config.docker_image);
        image_id_ = text_at(image, "/Id");
        Variables variables;
        for (int at = 0;; ++at) {
            const auto entry = text_at(image, cat("/Config/Env/", at));
            if (!contains(entry, "=")) break;
            variables[entry.substr(0, entry.find('='))] = entry.substr(entry.find('=') + 1);
        }
        return {*Address::parse(service_address), std::move(variables)};
    }

    void start(const PlannedView& planned, const Config& config, const std::string& session_id) override {
        const auto name = "devs-sandbox-" + session_id;
        stage_ = runtime_folder() / name;
        home_ = planned.home_store.value_or(stage_ / "home");
        janitor_.emplace(*engine_, name, stage_);
        masks_.emplace(planned.view.mounts());
        // In a folder in memory, the engine would make the way to each mount point root's.
        auto mounts = planned.view.mounts();
        make_folders(home_);
        if (!planned.home_store) mounts[planned.home] = {Mount::Kind::home, home_};
        const auto description = describe(std::move(mounts), config);
        generated_ = open_file(stage_ / "generated", O_PATH);
        listener_ = listen_in_folder(generated_.get(), socket_name);
        const auto created =
            engine_->require("create the container", "POST", "/containers/create?name=" + name, description);
        id_ = text_at(created, "/Id");
        // This is how an engine says that it dropped a limit.
        if (const auto warning = text_at(created, "/Warnings/0");
            !warning.empty() && (config.memory || config.cpus || config.pids)) {
            fail("the container engine cannot enforce the limits: ", warning);
        }
        engine_->require("start the container", "POST", cat("/containers/", id_, "/start"));
    }

    Listeners await_ready() override {
        for (int tries = 0; !wait_readable(listener_.get(), Duration(500)); ++tries) {
            const auto state = text_at(engine_->call("GET", cat("/containers/", id_, "/json")).body, "/State/Status");
            if (state != "running" || tries == 120) {
                fail("the container's init did not reach us; the engine must run on this machine's own kernel and see ",
                     stage_);
            }
        }
        control_ = Fd(check(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC), "hear from the container"));
        listener_.reset();
        ::unlinkat(generated_.get(), socket_name, 0);
        if (init::Message ready; !receive_value(control(), ready)) fail("the container's init ended during its set-up");
        memory_events_ = memory_events_of(peer_of(control()).pid);

        const auto address = *Address::parse(service_address);
        return {.dns_udp = init::listen(control(), {address, dns_port}, SOCK_DGRAM),
                .dns_tcp = init::listen(control(), {address, dns_port}, SOCK_STREAM),
                .explicit_proxy = init::listen(control(), {address, explicit_proxy_port}, SOCK_STREAM)};
    }

    int control() const override { return control_.get(); }
    int generated() const override { return generated_.get(); }
    int end_handle() const override { return control(); }  // Init says nothing more on it.
    Fd open_home() const override { return Fd(::open(home_.c_str(), O_PATH | O_CLOEXEC)); }
    std::optional<std::string> container_id() const override { return id_; }
    int mask_events() const override { return masks_->events(); }
    void kill() override { ::shutdown(control(), SHUT_WR); }
    void remove() override { janitor_.reset(); }

    // The container's mounts are the engine's, and we may not change them.
    void keep_masks() override {
        if (const auto lost = masks_->find_replaced()) {
            fail(*lost, " was replaced or created, and a container cannot cover it again");
        }
    }

    std::uint64_t memory_kills() const override { return memory_kills_in(memory_events_).value_or(0); }

private:
    void add_limits(const Config& config, json::object& host) const {
        const auto require = [&](const char* ability, const char* option) {
            const auto* has = about_engine_.as_object().if_contains(ability);
            if (has == nullptr || *has != true) {
                fail("the container engine cannot enforce ", option, "; it needs cgroups for that");
            }
        };
        if (config.memory) {
            require("MemoryLimit", "--memory");
            host["Memory"] = host["MemorySwap"] = *config.memory;
        }
        if (config.cpus) {
            require("CpuCfsQuota", "--cpus");
            host["CpuPeriod"] = 100'000;
            host["CpuQuota"] = static_cast<std::int64_t>(*config.cpus * 100'000);
        }
        if (config.pids) {
            require("PidsLimit", "--pids");
            host["PidsLimit"] = *config.pids + own_processes;
        }
    }

    json::object describe(Mounts mounts, const Config& config) const {
        // A rootless engine makes its own user the container's root.
        const auto* options = about_engine_.as_object().if_contains("SecurityOptions");
        const auto security = options == nullptr ? "" : json::serialize(*options);
        if (!contains(security, "name=seccomp") || contains(security, "profile=unconfined")) {
            fail("the container engine applies no seccomp filter; turn its default profile on");
        }
        const bool is_rootless = contains(security, "name=rootless");
        const auto user = is_rootless ? 0 : ::getuid();
        const auto group = is_rootless ? 0 : ::getgid();

        json::object host{{"NetworkMode", "none"},
                          {"CapDrop", json::array{"ALL"}},
                          {"SecurityOpt", json::array{"no-new-privileges", "label=disable"}},
                          {"Sysctls", json::object{{"net.ipv4.ip_unprivileged_port_start", "0"}}},
                          {"LogConfig", json::object{{"Type", "none"}}},
                          {"Init", false},
                          {"AutoRemove", true}};
        if (contains(security, "name=userns")) host["UsernsMode"] = "host";  // Else files would not be the caller's.
        add_limits(config, host);
        mounts[init_inside] = {Mount::Kind::read_only, program_folder() / "devs-sandbox-init"};
        add_mounts(mounts, stage_, host);
        return {{"Image", image_id_},
                {"Entrypoint", json::array{init_inside}},
                {"Cmd", json::array{(generated_folder / socket_name).native()}},
                {"User", cat(user, ':', group)},
                {"WorkingDir", "/"},
                {"Hostname", sandbox_host_name},
                {"Labels", json::object{{"devs-sandbox", "1"}}},
                {"Healthcheck", json::object{{"Test", json::array{"NONE"}}}},
                {"HostConfig", std::move(host)}};
    }

    std::optional<Engine> engine_;
    json::value about_engine_;
    std::string image_id_;
    std::string id_;
    Path stage_;
    Path home_;
    Path memory_events_;
    std::optional<Janitor> janitor_;
    std::optional<MaskKeeper> masks_;
    Fd generated_;
    Fd listener_;
    Fd control_;
};

}  // namespace

std::unique_ptr<Enclosure> make_container_enclosure() {
    return std::make_unique<ContainerEnclosure>();
}

}  // namespace devs
