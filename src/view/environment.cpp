#include "view/environment.hpp"

#include <algorithm>

#include "policy/host.hpp"

namespace devs {
namespace {

bool is_harmless(const std::string& name) {
    constexpr std::string_view globs =
        // The account, the locale and the terminal.
        "PATH USER LOGNAME SHELL LANG LANGUAGE LC_* TZ TERM TERM_PROGRAM TERM_PROGRAM_VERSION TERMINFO COLORTERM "
        "COLUMNS "
        "LINES NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE LS_COLORS PAGER LESS EDITOR VISUAL MANPATH "
        // Builds.
        "CI DEBUG DEBIAN_FRONTEND DO_NOT_TRACK SOURCE_DATE_EPOCH CC CXX CPP AR LD CFLAGS CXXFLAGS CPPFLAGS LDFLAGS "
        "CPATH "
        "LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH CMAKE_BUILD_PARALLEL_LEVEL CUDA_HOME "
        "GIT_AUTHOR_* GIT_COMMITTER_* "
        // What a CI job is about, but none of its tokens.
        "GITHUB_ACTIONS GITHUB_SHA GITHUB_REF GITHUB_REF_NAME GITHUB_REF_TYPE GITHUB_HEAD_REF GITHUB_BASE_REF "
        "GITHUB_REPOSITORY GITHUB_WORKSPACE GITHUB_WORKFLOW GITHUB_JOB GITHUB_RUN_* GITHUB_EVENT_NAME "
        "GITHUB_SERVER_URL "
        "RUNNER_OS RUNNER_ARCH GITLAB_CI CI_COMMIT_SHA CI_COMMIT_REF_NAME CI_PROJECT_DIR CI_PIPELINE_ID CI_JOB_ID "
        // Toolchains, with their registries and protections.
        "NODE_ENV NODE_OPTIONS NODE_PATH NVM_DIR NVM_BIN VOLTA_HOME PNPM_HOME COREPACK_NPM_REGISTRY COREPACK_ENABLE_* "
        "npm_config_registry NPM_CONFIG_REGISTRY npm_config_ignore_scripts NPM_CONFIG_IGNORE_SCRIPTS "
        "npm_config_nodedir "
        "YARN_REGISTRY YARN_NPM_REGISTRY_SERVER YARN_ENABLE_* BUN_CONFIG_REGISTRY HUSKY "
        "VIRTUAL_ENV CONDA_PREFIX CONDA_DEFAULT_ENV PYENV_ROOT PYENV_VERSION PYTHONPATH PYTHONUNBUFFERED PYTHONUTF8 "
        "PYTHONDONTWRITEBYTECODE PYTHONHASHSEED PYTHONIOENCODING PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_TRUSTED_HOST "
        "PIP_REQUIRE_* PIP_ONLY_BINARY UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL UV_PYTHON "
        "UV_PYTHON_INSTALL_DIR UV_PYTHON_PREFERENCE UV_PYTHON_DOWNLOADS UV_EXCLUDE_NEWER UV_NATIVE_TLS HF_ENDPOINT "
        "MVNW_REPOURL RUSTUP_DIST_SERVER "
        "RUSTUP_HOME RUSTUP_TOOLCHAIN RUSTFLAGS RUSTDOCFLAGS RUST_BACKTRACE RUST_LOG CARGO_TERM_* CARGO_INCREMENTAL "
        "CARGO_BUILD_JOBS CARGO_REGISTRIES_*_INDEX GOROOT GOFLAGS GOPROXY GOPRIVATE GONOPROXY GONOSUMDB GOSUMDB GOOS "
        "GOARCH GOTOOLCHAIN CGO_* JAVA_HOME MAVEN_HOME GRADLE_HOME RBENV_ROOT RBENV_VERSION ASDF_DIR ASDF_DATA_DIR";
    return matches_any(globs, name) || std::ranges::count(ca_variables(), name) != 0;
}

// Of the host's own session, and of no use inside.
bool is_beside_the_point(const std::string& name) {
    constexpr std::string_view globs =
        "_ PWD OLDPWD SHLVL HOME HOSTNAME MAIL TMPDIR XDG_* DBUS_* *DISPLAY SSH_C* SSH_TTY SUDO_*";
    return matches_any(globs, name);
}

}  // namespace

const Strings& ca_variables() {
    static const Strings names{"SSL_CERT_FILE",     "SSL_CERT_DIR",       "NODE_EXTRA_CA_CERTS",
                               "CURL_CA_BUNDLE",    "REQUESTS_CA_BUNDLE", "PIP_CERT",
                               "GIT_SSL_CAINFO",    "GIT_SSL_CAPATH",     "CARGO_HTTP_CAINFO",
                               "NIX_SSL_CERT_FILE", "AWS_CA_BUNDLE",      "DENO_CERT",
                               "npm_config_cafile", "NPM_CONFIG_CAFILE",  "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"};
    return names;
}

Variables harmless_variables(const Variables& host, bool with_toolchains) {
    constexpr std::string_view of_toolchains =
        "*PATH *_HOME *_ROOT GOROOT *_DIR NVM_BIN VIRTUAL_ENV CONDA_* SHELL CC CXX TERMINFO LANG LC_*";
    Variables chosen;
    for (const auto& [name, value] : host) {
        if (is_harmless(name) && (with_toolchains || !matches_any(of_toolchains, name))) {
            chosen[name] = without_credentials(value);
        }
    }
    return chosen;
}

void pass_variables(const Variables& host, const Strings& requests, Variables& chosen) {
    for (const auto& request : requests) {
        if (const auto equals = request.find('='); equals != std::string::npos) {
            chosen[request.substr(0, equals)] = request.substr(equals + 1);
            continue;
        }
        for (const auto& [name, value] : host) {
            if (matches_glob(request, name)) chosen[name] = value;
        }
    }
}

Strings withheld_variables(const Variables& host, const Variables& passed) {
    Strings names;
    for (const auto& [name, value] : host) {
        if (!passed.contains(name) && !is_beside_the_point(name)) names.push_back(name);
    }
    return names;
}

}  // namespace devs
