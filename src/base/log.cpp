#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/files.hpp"
#include "base/user.hpp"

namespace devs {
namespace {

spdlog::logger& logger() {
    static spdlog::logger instance = [] {
        spdlog::logger made("devs-sandbox", std::make_shared<spdlog::sinks::stderr_sink_mt>());
        made.set_pattern("%v");
        return made;
    }();
    return instance;
}

void log(spdlog::level::level_enum level, Colour colour, std::string_view text) {
    Strings shown;
    for (const auto line : split(text, "\n")) shown.push_back(printable(line));
    logger().log(level, cat(paint("devs-sandbox:", colour, STDERR_FILENO), ' ', join(shown, "\n  ")));
}

}  // namespace

void log_notice(std::string_view text) {
    log(spdlog::level::info, Colour::yellow, text);
}

void log_error(std::string_view text) {
    log(spdlog::level::err, Colour::red, text);
}

void silence_notices() {
    logger().set_level(spdlog::level::err);
}

std::string paint(std::string_view text, Colour colour, int fd) {
    if (::isatty(fd) == 0 || variable("NO_COLOR") || variable("TERM") == "dumb") return std::string(text);
    return cat("\x1b[", static_cast<int>(colour), 'm', text, "\x1b[0m");
}

void print(std::string_view text) {
    write_all(STDOUT_FILENO, text, "standard output");
}

}  // namespace devs
