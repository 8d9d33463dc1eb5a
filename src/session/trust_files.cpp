#include "session/trust_files.hpp"

#include <fcntl.h>

#include <algorithm>

#include "base/error.hpp"
#include "session/java_keystore.hpp"
#include "view/environment.hpp"

namespace devs {

void TrustFiles::read(const Path& real) {
    if (!contents_.contains(real)) contents_[real] = read_if_present(real).value_or("");
}

Path TrustFiles::add_bundle(View& view, const std::string& name, Paths sources) {
    const auto same = std::ranges::find(files_, sources, &File::sources);
    const auto& file = same != files_.end() ? *same : files_.emplace_back(name, std::move(sources));
    view.put(generated_folder / file.name, {.kind = Mount::Kind::file, .name = file.name});
    return generated_folder / file.name;
}

TrustFiles::TrustFiles(PlannedView& planned) : folders_(planned.ca_folders) {
    auto& view = planned.view;
    auto& variables = planned.variables;
    folders_.emplace_back("/etc/ssl/certs");
    // Debian, Fedora, SUSE and Alpine. This serves the clients that read no variable, or are run without any.
    for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                             "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
        const auto traced = view.trace(path);
        if (!traced.exists || std::ranges::count(bundles_, traced.real) != 0) continue;
        bundles_.push_back(traced.real);
        if (!view.shows(traced.real)) continue;
        view.replace(traced.real, "",
                     add_bundle(view, cat("ca-system-", files_.size(), ".pem"), {traced.real}).filename());
    }
    for (const auto& file : planned.ca_files) {
        if (std::ranges::count(bundles_, file) == 0) bundles_.push_back(file);
    }
    for (const auto& file : bundles_) read(file);

    for (const auto& name : ca_variables()) {
        const auto found = variables.find(name);
        const auto real = found == variables.end() ? Path() : view.trace(tidy(found->second, planned.folder)).real;
        if (contents_.contains(real)) found->second = add_bundle(view, cat("ca-", files_.size(), ".pem"), {real});
    }
    // Node has its own roots, and parsing the system's as well would slow each of its starts.
    variables.try_emplace("NODE_EXTRA_CA_CERTS", add_bundle(view, "ca-session.pem", {}));
    const auto all = add_bundle(view, "ca-bundle.pem", bundles_);
    for (const char* name :
         {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO"}) {
        variables.try_emplace(name, all);
    }
    // npm's `cafile` replaces whatever Node trusts.
    const auto names_a_cafile = [](const auto& mount) { return contains('\n' + mount.second.content, "\ncafile"); };
    const bool project_names_one = contains(read_if_present(planned.folder / ".npmrc").value_or(""), "cafile");
    if (!variables.contains("NPM_CONFIG_CAFILE") &&
        (project_names_one || std::ranges::any_of(view.mounts(), names_a_cafile))) {
        variables.try_emplace("npm_config_cafile", all);
    }
    add_keystores(view);
}

// Java reads no variable, only this file of its own.
void TrustFiles::add_keystores(View& view) {
    Paths stores{"/etc/ssl/certs/java/cacerts", "/etc/pki/java/cacerts"};
    Paths homes;
    if (const auto home = variable("JAVA_HOME")) homes.push_back(tidy(*home, "/"));
    if (const auto java = find_on_path("java")) homes.push_back(view.trace(*java).real.parent_path().parent_path());
    for (const auto& home : homes) {
        for (const char* place : {"lib/security/cacerts", "jre/lib/security/cacerts"}) stores.push_back(home / place);
    }
    for (const auto& store : stores) {
        const auto traced = view.trace(store);
        if (!traced.exists || traced.planted || !view.shows(traced.real)) continue;
        read(traced.real);
        view.replace(traced.real, "",
                     files_.emplace_back(cat("cacerts-", files_.size()), Paths{traced.real}, true).name);
    }
}

void TrustFiles::write(int generated, const std::string& authority_pem) const {
    for (const auto& file : files_) {
        // In place, since the file is mounted; and never empty, since a client may be reading it.
        const Fd opened(check(::openat(generated, file.name.c_str(), O_WRONLY | O_CLOEXEC), "write ", file.name));
        const auto put = [&](std::string_view bytes) { write_all(opened.get(), bytes, file.name); };
        if (file.is_keystore) {
            put(extend_keystore(contents_.at(file.sources.at(0)), certificates_in(authority_pem)));
        } else {
            for (const auto& source : file.sources) {
                put(contents_.at(source));
                put("\n");
            }
            put(authority_pem);
        }
        check(::ftruncate(opened.get(), ::lseek(opened.get(), 0, SEEK_CUR)), "write ", file.name);
    }
}

std::unique_ptr<TlsTrust> TrustFiles::host_trust() const {
    Strings bundles;
    for (const auto& file : bundles_) bundles.push_back(contents_.at(file));
    return std::make_unique<TlsTrust>(std::move(bundles), folders_);
}

}  // namespace devs
