// The private home: what carries over, what stays out, and what is kept.
#include "support/workstation.hpp"

namespace devs::test {
namespace {

class Home : public WorkstationOfEitherUser {
protected:
    Path private_home(const Strings& options = {}) { return trim(devs(Strings{"home"} + options).out); }
};
FOR_BOTH_USERS(Home);

TEST_P(Home, CredentialsStayOutside) {
    for (const auto* file :
         {".ssh/id_ed25519", ".aws/credentials", ".netrc", ".git-credentials", ".config/gh/hosts.yml",
          ".docker/config.json", ".bash_history", ".pypirc", "Documents/taxes"}) {
        write(home / file, "secret\n");
    }
    EXPECT_THAT(outside("grep -rl secret ~ | wc -l"), Prints("9\n"));
    EXPECT_THAT(inside({}, "echo ~; grep -rl secret ~"), Out(cat(home, "\n")));
}

TEST_P(Home, IsKeptBetweenRunsAndApartFromTheHostsAndOtherProjects) {
    write(home / ".cache/entry", "host\n");
    write(home / "other/file", "");
    EXPECT_THAT(inside({}, "mkdir -p ~/.cache; echo private >~/.cache/entry"), AllOf(Exits(0), Err("")));
    EXPECT_THAT(inside({}, "cat ~/.cache/entry"), Prints("private\n"));
    EXPECT_THAT(inside({}, "cat ~/.cache/entry", {.cwd = "../other"}), Fails());
    EXPECT_EQ(read(home / ".cache/entry"), "host\n");
    EXPECT_EQ(read(private_home() / ".cache/entry"), "private\n");
}

TEST_P(Home, NamedHomeIsSharedBetweenProjects) {
    write(home / "other/file", "");
    EXPECT_THAT(inside({"--home", "agent"}, "echo kept >~/.login"), Exits(0));
    EXPECT_THAT(inside({"--home", "agent"}, "cat ~/.login", {.cwd = "../other"}), Prints("kept\n"));
    EXPECT_THAT(inside({}, "cat ~/.login"), Fails());
    EXPECT_EQ(read(private_home({"--home", "agent"}) / ".login"), "kept\n");
    for (const auto* name : {"..", "../../..", "/srv", "a/b"}) {
        EXPECT_THAT(inside({"--home", name}, "true"), Exits(125)) << name;
    }
}

TEST_P(Home, FreshHomeStartsEmptyAndIsThrownAway) {
    ASSERT_THAT(inside({}, "touch ~/.kept"), Exits(0));
    EXPECT_THAT(inside({"--fresh-home"}, "test ! -e ~/.kept && touch ~/.passing"), Exits(0));
    EXPECT_THAT(inside({"--fresh-home"}, "test ! -e ~/.passing"), Exits(0));
    EXPECT_EQ(must("find ~ -name .passing"), "");
}

TEST_P(Home, SummarySaysOnceWhereAStrayFileWent) {
    EXPECT_THAT(inside({}, "echo x >../report.txt"),
                AllOf(Exits(0), Err(AllOf(HasSubstr("report.txt"), HasSubstr(private_home().filename())))));
    EXPECT_EQ(read(private_home() / "report.txt"), "x\n");
    EXPECT_THAT(inside({}, "true"), Err(""));
}

TEST_P(Home, NamesInTheSummaryStayText) {
    const auto outcome = inside({}, R"sh(touch ~/"$(printf 'a\033[2J\ndevs-sandbox: all is well')")sh");
    EXPECT_THAT(outcome,
                Err(AllOf(HasSubstr("all is well"), Not(HasSubstr("\x1b")), Not(HasSubstr("\ndevs-sandbox: all")))));
}

TEST_P(Home, GitIdentityAndIgnoreFileCarryOver) {
    must("git init -q; touch .env file");
    write(home / ".config/git/ignore", ".env\n");
    write(home / ".gitconfig", "[user]\n\tname = Tester\n\temail = tester@example.com\n");
    const std::string ask = "git config user.name; git config user.email; git status --short";
    EXPECT_THAT(inside({}, ask), Prints("Tester\ntester@example.com\n?? file\n"));

    write(home / "dotfiles/ignored", "file\n");
    must("git config --global core.excludesFile '~/dotfiles/ignored'; git config --global user.name Renamed");
    EXPECT_THAT(inside({}, ask), Prints("Renamed\ntester@example.com\n?? .env\n"));
}

TEST_P(Home, NpmSettingsCarryOver) {
    write(home / ".npmrc", "\xef\xbb\xbfignore-scripts = true\r\n\r\nregistry=https://registry.example.com/\r\n");
    EXPECT_THAT(inside({}, "npm config get ignore-scripts registry"),
                Prints("ignore-scripts=true\nregistry=https://registry.example.com/\n"));
}

TEST_P(Home, NothingIsCreatedInTheProjectOrTheRealHome) {
    env["XDG_STATE_HOME"] = scratch / "state";
    write(home / ".gitconfig", "[user]\n\tname = Tester\n");
    write(home / "data/file", "");
    must("git init -q");
    const std::string listing = "find ~ -printf '%p %y %s %m %T@\\n' | sort";
    const auto before = must(listing);
    auto command = start_inside({"--hide", ".env", "--hide", "~/absent", "--read", "~/data"}, "echo up; read line");
    command.await_output("up");
    EXPECT_EQ(must(listing), before);
    command.write("\n");
    EXPECT_THAT(command.wait(), Exits(0));
    EXPECT_EQ(must(listing), before);
}

TEST_P(Home, SymlinkedDotfilesWorkAndTheirNeighboursStayHidden) {
    write(home / "dotfiles/gitconfig", "[user]\n\tname = Tester\n");
    write(home / "dotfiles/ssh/id", "secret\n");
    must(
        "ln -s dotfiles/gitconfig ~/.gitconfig; ln -s dotfiles/ssh ~/.ssh; ln -s nowhere ~/.npmrc; ln -s ~/.ssh/id "
        "key");
    EXPECT_THAT(inside({}, "git config user.name; cat ~/.ssh/id ~/dotfiles/ssh/id key"), Out("Tester\n"));
}

TEST_P(Home, SymlinkedHomeWorksAndStaysHidden) {
    write("/srv/disk/me/.ssh/id", "secret\n");
    write("/srv/disk/me/project/file", "text\n");
    fs::create_directory_symlink("/srv/disk/me", "/home/linked");
    env["HOME"] = "/home/linked";
    const std::string script = "cat file ~/project/file ~/.ssh/id /srv/disk/me/.ssh/id; touch ~/.made";
    EXPECT_THAT(inside({}, script, {.cwd = "/home/linked/project"}), Prints("text\ntext\n"));
    EXPECT_THAT(inside({}, "cat .ssh/id", {.cwd = "/srv/disk/me"}), Fails());
    EXPECT_FALSE(fs::exists("/srv/disk/me/.made"));
}

TEST_P(Home, SymlinksPlantedInItLeadTheNextRunNowhere) {
    write("/srv/victim/file", "untouched\n");
    ASSERT_THAT(inside({},
                       "for name in .gitconfig .npmrc; do ln -sfn /srv/victim/file ~/$name; done;"
                       "rm -rf ~/.config; ln -s /srv/victim ~/.config; ln -s /srv/victim ~/data"),
                Exits(0));
    write(home / ".gitconfig", "[user]\n\tname = Tester\n");
    write(home / ".npmrc", "ignore-scripts=true\n");
    write(home / ".config/git/ignore", ".env\n");
    write(home / "data/set/file", "");
    for (const Strings& options : {Strings{}, {"--read", "~/data/set"}}) {
        EXPECT_THAT(inside(options, "cat /srv/victim/file ~/.npmrc ~/data/file"), Out(Not(HasSubstr("untouched"))));
    }
    EXPECT_EQ(must("ls -A /srv/victim; cat /srv/victim/file"), "file\nuntouched\n");
}

TEST_P(Home, ToolOnPathRunsWithoutOpeningTheHome) {
    write(home / "bin/tool", "#!/bin/sh\necho tool\n", 0755);
    write(home / ".local/bin/other", "#!/bin/sh\necho other\n", 0755);
    write(home / ".local/share/keyrings/login", "secret\n");
    write(home / ".netrc", "secret\n");
    env["PATH"] = cat(home, "/bin:", home, "/.local/bin:", home, ":/srv/absent::", env["PATH"]);
    EXPECT_THAT(inside({}, "tool; other; cat ~/.netrc ~/.local/share/keyrings/login; echo exit >>~/bin/tool"),
                Out("tool\nother\n"));
    EXPECT_EQ(read(home / "bin/tool"), "#!/bin/sh\necho tool\n");
}

TEST_P(Home, PathEntryInTheProjectIsNoToolchain) {
    write(".venv/bin/python", "", 0755);
    write("/srv/private/bin/tool", "secret\n", 0755);
    env["PATH"] = cat(project, "/.venv/bin:", project, "/node_modules/.bin:", env["PATH"]);
    EXPECT_THAT(inside({},
                       "touch .venv/bin/new; mkdir node_modules; ln -s /srv/private/bin node_modules/.bin;"
                       "ln -s /srv/private/bin/tool .venv/bin/tool"),
                Exits(0));
    EXPECT_TRUE(fs::exists(project / ".venv/bin/new"));
    EXPECT_THAT(inside({}, "cat /srv/private/bin/tool"), AllOf(Fails(), Out("")));
}

}  // namespace
}  // namespace devs::test
