#pragma once

#include <string>
#include <string_view>

namespace devs {

// Our own lines on stderr, as "devs-sandbox: TEXT". Each line is made printable, and a line
// after the first stays indented, so no text can pose as a message of its own.
void log_notice(std::string_view text);  // Silenced by `--quiet`.
void log_error(std::string_view text);
void silence_notices();

enum class Colour { red = 31, green = 32, yellow = 33 };

// Coloured where `fd` is a terminal and NO_COLOR is not set.
std::string paint(std::string_view text, Colour colour, int fd);

// To stdout; throws where it cannot be written.
void print(std::string_view text);

}  // namespace devs
