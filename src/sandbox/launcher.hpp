// Makes a sandbox and leaves init running in it. A step that fails ends the child with its reason;
// commands start only through init, so none can run in a sandbox that is half built.
#pragma once

#include "base/process.hpp"
#include "sandbox/mount.hpp"
#include "sandbox/network.hpp"

namespace devs {

constexpr std::string_view sandbox_host_name = "devs-sandbox";

class Sandbox {
public:
    // Both return while the child is still at work: it makes the network while the caller plans the mounts.
    explicit Sandbox(bool nested);  // No other thread may exist yet.
    void build(const Mounts& mounts);

    // Waits until init is ready; throws with the cause and the fix where it is not.
    Listeners await_ready();

    Child& init() { return init_; }
    const Child& init() const { return init_; }
    int control() const { return control_.get(); }
    int generated() const { return generated_.get(); }  // A writable handle on `generated_folder`.

private:
    Sandbox(bool nested, FdPair control);

    Child init_;
    Fd control_;
    Fd generated_;
    bool is_placed_ = false;
};

// The namespaces that a sandbox starts with. The first thing for `body` to do is to take them: that maps the caller's
// identity and makes the network namespace, which the caller would otherwise have to wait for.
Child start_in_namespaces(const std::function<int()>& body);
void take_namespaces(uid_t user, gid_t group);

}  // namespace devs
