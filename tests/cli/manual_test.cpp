// The README and the manual say what the program does.
#include <set>

#include "support/workstation.hpp"

namespace devs::test {
namespace {

using Words = std::set<std::string>;

class Manual : public Workstation {
protected:
    static Paths pages() {
        Paths files{source_folder / "README.md"};
        for (const auto& name : names_in(source_folder / "man")) {
            if (name.ends_with(".md")) files.push_back(source_folder / "man" / name);
        }
        return files;
    }

    static Strings blocks(const Path& page, const std::string& language) {
        const auto text = read_file(page);
        const auto opening = cat("\n```", language, '\n');
        Strings found;
        for (auto at = text.find(opening); at != std::string::npos; at = text.find(opening, at)) {
            at += opening.size();
            found.push_back(text.substr(at, text.find("```", at) - at));
        }
        return found;
    }

    static Words options_in(std::string_view text) {
        Words options;
        for (const auto word : split(text, " \t\n`[],|")) {
            if (word.size() > 2 && word.starts_with("--") && word[2] != '-') options.emplace(word);
        }
        return options;
    }

    Strings completions(const Strings& words) {
        const auto printed = devs(Strings{"completion", "--words", "--"} + words).out;
        Strings found;
        for (const auto line : lines(printed)) found.emplace_back(line.substr(0, line.find('\t')));
        return found;
    }

    std::vector<Strings> commands() {
        std::vector<Strings> found;
        for (const auto& name : completions({""})) {
            if (name.starts_with('-')) continue;
            if (name != "policy") found.push_back({name});
        }
        for (const auto& name : completions({"policy", ""})) found.push_back({"policy", name});
        return found;
    }
};

TEST_F(Manual, ShellExamplesWork) {
    int examples = 0;
    for (const auto& page : pages()) {
        for (const auto& script : blocks(page, "sh")) {
            const auto folder = write(cat("example-", ++examples, "/README"), "").parent_path();
            EXPECT_THAT(run({"bash", "-euc", script}, {.cwd = folder}), Exits(0)) << page << '\n' << script;
        }
    }
    EXPECT_GE(examples, 5);
}

TEST_F(Manual, PolicyExamplesLoad) {
    int examples = 0;
    for (const auto& page : pages()) {
        for (const auto& policy : blocks(page, "toml")) {
            const auto file = write(cat("example-", ++examples, ".toml"), policy);
            EXPECT_THAT(devs({"policy", "show", "--policy", file}), Exits(0)) << page << '\n' << policy;
        }
    }
    EXPECT_GE(examples, 1);
}

TEST_F(Manual, HelpManPageAndCompletionsListTheSameOptions) {
    const auto page = read_file(source_folder / "man/devs-sandbox.1.md");
    Words all{"--version"};
    ASSERT_GT(commands().size(), 15U);
    for (const auto& command : commands()) {
        const auto help = devs(command + Strings{"--help"}).out;
        Words helped;
        for (const auto line : lines(help)) {
            if (line.starts_with("--")) helped.emplace(line.substr(0, line.find(' ')));
        }
        const auto completed = completions(command + Strings{"--"});
        EXPECT_EQ(helped, Words(completed.begin(), completed.end())) << join(command, " ");
        EXPECT_THAT(page, HasSubstr('`' + join(command, " ")));
        all.merge(helped);
    }
    const auto tables = page.find("## COMMANDS");
    EXPECT_EQ(options_in(page.substr(tables, page.find("## EXIT STATUS") - tables)), all);
}

TEST_F(Manual, ReadmeLinksToEveryPage) {
    const auto readme = read_file(source_folder / "README.md");
    for (const auto& page : pages()) {
        if (page.filename() == "README.md") continue;
        EXPECT_THAT(readme, HasSubstr(cat("(man/", page.filename(), ')')));
    }
}

}  // namespace
}  // namespace devs::test
