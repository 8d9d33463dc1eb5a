// Makes clients in the sandbox trust the session's CA beside the user's own, with no settings.
#pragma once

#include "proxy/tls_trust.hpp"
#include "view/plan.hpp"

namespace devs {

class TrustFiles {
public:
    // Adds the files, still empty, to the view, and points the variables at them.
    explicit TrustFiles(PlannedView& planned);

    // Fills them. `generated` is a writable handle on the sandbox's generated files.
    void write(int generated, const std::string& authority_pem) const;

    std::unique_ptr<TlsTrust> host_trust() const;

private:
    struct File {
        std::string name;
        Paths sources;
        bool is_keystore = false;
    };

    void read(const Path& real);
    Path add_bundle(View& view, const std::string& name, Paths sources);
    void add_keystores(View& view);

    std::map<Path, std::string> contents_;
    Paths bundles_;
    Paths folders_;
    std::vector<File> files_;
};

}  // namespace devs
