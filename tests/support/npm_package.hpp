#pragma once

#include "base/text.hpp"

namespace devs::test {

// Version 1.0.0 of a package, for a registry made of static files.
struct NpmPackage {
    std::string name;
    std::string more_fields;  // Of its manifest, each after a comma.

    std::string fields() const { return cat(R"("name": ")", name, R"(", "version": "1.0.0")", more_fields); }
    std::string manifest() const { return cat('{', fields(), '}'); }

    // Prints the digest of the archive that it makes of `folder`/package.
    static std::string packing_script(const std::string& folder, const std::string& archive) {
        return cat("tar -C ", folder, " -czf ", archive, " package; sha1sum <", archive, " | head -c 40");
    }

    std::string index(const std::string& archive_url, const std::string& digest) const {
        return cat(R"({"name": ")", name, R"(", "dist-tags": {"latest": "1.0.0"},)",
                   R"("time": {"1.0.0": "2020-01-01T00:00:00.000Z"}, "versions": {"1.0.0": {)", fields(),
                   R"(, "dist": {"tarball": ")", archive_url, R"(", "shasum": ")", digest, R"("}}}})");
    }
};

}  // namespace devs::test
