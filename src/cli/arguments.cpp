#include <algorithm>
#include <boost/program_options/errors.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include "base/error.hpp"
#include "base/user.hpp"
#include "cli/command.hpp"
#include "policy/options.hpp"

namespace devs {
namespace {

namespace po = boost::program_options;

constexpr auto command_key = "-- ";

std::vector<po::option> read_options(const Subcommand& subcommand, const Strings& words, std::size_t most_operands) {
    po::options_description description;
    Strings spellings;
    for (const auto& flag : subcommand.all_flags()) {
        const auto name = cat(flag.name, flag.name == "help" ? ",h" : "");
        description.add_options()(name.c_str(), new po::untyped_value(flag.argument.empty()));
        spellings.push_back(cat("--", flag.name));
    }
    description.add_options()(command_key, po::value<Strings>()->multitoken());
    // The command starts at `--`, or else at the first word after the operands, and is never read as options.
    std::size_t operands = 0;
    const Strings* all_words = nullptr;
    const auto take_command = [&](Strings& rest) {
        // Boost also calls this on a copy, to see whether an option's value looks like an option.
        if (all_words == nullptr) all_words = &rest;
        if (&rest != all_words || (rest[0].starts_with('-') && rest[0] != "--")) return std::vector<po::option>();
        if (rest[0] != "--" && operands++ < most_operands) return std::vector<po::option>();
        const po::option command(command_key, {rest.begin() + (rest[0] == "--" ? 1 : 0), rest.end()});
        rest.clear();
        return command.value.empty() ? std::vector<po::option>() : std::vector{command};
    };
    try {
        constexpr int style = po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
        return po::command_line_parser(words)
            .options(description)
            .style(style)
            .extra_style_parser(take_command)
            .run()
            .options;
    } catch (const po::unknown_option& error) {
        const auto typed = error.get_option_name().substr(0, error.get_option_name().find('='));
        const auto hint = suggestion(typed, spellings);
        fail("unknown option ", typed, hint.empty() ? cat("; see `devs-sandbox ", subcommand.name, " --help`") : hint);
    } catch (const po::error& error) {
        fail(error.what(), "; see `devs-sandbox ", subcommand.name, " --help`");
    }
}

}  // namespace

Arguments parse_arguments(const Subcommand& subcommand, const Strings& words) {
    const auto command_at = subcommand.operands.find("-- CMD");
    auto operands = split(subcommand.operands.substr(0, command_at), " ");
    std::erase(operands, "[");
    const auto required = std::ranges::count_if(operands, [](std::string_view each) { return !each.starts_with('['); });

    Arguments arguments;
    auto& invocation = arguments.invocation;
    std::error_code ignored;
    const auto source = std::make_shared<const Source>(Source::Kind::command_line, "", fs::current_path(ignored));
    for (auto& option : read_options(subcommand, words, operands.size())) {
        const auto& name = option.string_key;
        auto value = option.value.empty() ? "true" : option.value.front();
        if (name == command_key) {
            invocation.command = std::move(option.value);
        } else if (name.empty()) {
            arguments.operands.push_back(std::move(value));
        } else if (value == "--") {
            fail("--", name, " needs a value");
        } else if (name == "policy") {
            if (invocation.policy) fail("--policy is given twice; merge the two files");
            invocation.policy = expand_path(value, source->base);
        } else if (std::ranges::count(all_options(), name, &Option::name) != 0) {
            invocation.options.push_back({&option_named(name), std::move(value), source});
        } else {
            arguments.own[name].push_back(std::move(value));
        }
    }
    const bool takes_command = command_at != std::string_view::npos;
    const bool lacks_command = takes_command && !subcommand.operands.ends_with(']') && invocation.command.empty();
    const bool has_extra = !takes_command && !invocation.command.empty();
    if (!arguments.has("help") && (std::ssize(arguments.operands) < required || lacks_command || has_extra)) {
        fail(has_extra       ? "unexpected " + in_quotes(invocation.command[0])
             : lacks_command ? "no command is given"
                             : "too few arguments",
             "; usage: devs-sandbox ", subcommand.name, " [OPTION...] ", subcommand.operands);
    }
    return arguments;
}

}  // namespace devs
