// The user's settings for other programs. Dotfiles are often symlinks into a repository, and where that is the
// project they hold whatever a command made of them.
#pragma once

#include "base/files.hpp"

namespace devs {

struct UserFile {
    std::string text;  // With line feeds, and without a byte-order mark or an XML file's comments.
    // It must then not choose hosts, nor files or variables to take from the host.
    bool is_the_projects = false;
};

// The text is empty where the file is missing, or behind a symlink that a command could have made.
UserFile read_user_file(const Path& file, const Path& project);

std::string without_xml_comments(std::string_view text);

}  // namespace devs
