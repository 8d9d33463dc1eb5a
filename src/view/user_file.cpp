#include "view/user_file.hpp"

#include <algorithm>

#include "base/user.hpp"
#include "view/view.hpp"

namespace devs {
namespace {

bool is_in_project(const Path& real, const Path& project) {
    if (!is_within(real, project)) return false;
    // A home inside the checkout is covered by the private one.
    const auto home = View().trace(home_folder()).real;
    return !is_within(home, project) || !is_within(real, home);
}

}  // namespace

UserFile read_user_file(const Path& file, const Path& project) {
    if (!status_of(file)) return {};
    const auto traced = View().trace(file);
    if (std::ranges::any_of(traced.links, [&](const auto& link) { return is_in_project(link.first, project); })) {
        return {.is_the_projects = true};
    }
    auto text = read_if_present(traced.real).value_or("");
    if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
    // Else a file with bare carriage returns would be one line, which passes or not by its first key.
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] == '\r' && text[at + 1] != '\n') text[at] = '\n';
    }
    if (file.extension() == ".xml") text = without_xml_comments(text);
    return {std::move(text), is_in_project(traced.real, project)};
}

std::string without_xml_comments(std::string_view text) {
    std::string out;
    for (auto start = text.find("<!--"); start != std::string_view::npos; start = text.find("<!--")) {
        out += text.substr(0, start);
        text.remove_prefix(std::min(text.find("-->", start), text.size() - 3) + 3);
    }
    return out.append(text);
}

}  // namespace devs
