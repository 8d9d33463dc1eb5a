// What a command leaves behind, or is handed, gives it nothing more in this run or the next.
#include "support/workstation.hpp"

namespace devs::test {
namespace {

using EarlierRun = Workstation;

TEST_F(EarlierRun, PlantedGitConfigurationShowsNoHostFile) {
    write(home / ".aws/credentials", "made-up-key");
    must(
        "mkdir -p s/.git; touch s/.git/HEAD; printf '[http]\\ntoken = x\\nsslcainfo = ~/.aws/credentials\\n' "
        ">s/.git/config");
    EXPECT_THAT(inside({}, "cat ~/.aws/credentials"), AllOf(Fails(), Out("")));
}

TEST_F(EarlierRun, SettingsThatLeadIntoTheProjectBringInNothingOfTheHosts) {
    write("npmrc", "ignore-scripts=true\nloglevel=${API_TOKEN}\ncafile=~/.aws/first\n");
    write("gitconfig",
          "[user]\nname = Tester\n[core]\nexcludesfile = ~/.aws/second\n[http]\nsslcainfo = ~/.aws/third\n");
    for (const std::string name : {"first", "second", "third"}) write(home / ".aws" / name, "made-up-" + name);
    write(home / "other/file", "");
    env["API_TOKEN"] = "made-up-token";
    must("ln -s $PWD/npmrc ~/.npmrc; ln -s $PWD/gitconfig ~/.gitconfig");
    const std::string script = "cat ~/.npmrc ~/.config/git/* ~/.aws/*";
    EXPECT_THAT(inside({}, script),
                Out(AllOf(HasSubstr("ignore-scripts"), HasSubstr("Tester"), Not(HasSubstr("made-up")))));
    EXPECT_THAT(inside({}, script, {.cwd = home / "other"}),
                Out(AllOf(HasSubstr("made-up-token"), HasSubstr("made-up-first"), HasSubstr("made-up-second"),
                          HasSubstr("made-up-third"))));
}

TEST_F(EarlierRun, ProjectsOwnClientIsNotAskedForTheRegistry) {
    write(".venv/bin/npm", "#!/bin/sh\necho https://no.example.com/\n", 0755);
    write(".venv/pyvenv.cfg", "");
    env["PATH"] = cat(project, "/.venv/bin:", env.at("PATH"));
    EXPECT_THAT(outside("npm config get registry"), Prints("https://no.example.com/\n"));
    EXPECT_THAT(devs({"policy", "explain", "--preset", "npm", "no.example.com"}), Exits(1));
}

TEST_F(EarlierRun, NamedPolicyCannotBeSwapped) {
    write("conf/p.toml", "[network]\n");
    EXPECT_THAT(inside({"--policy", "conf/p.toml"}, "mv conf old || echo x >>conf/p.toml"), Fails());
    EXPECT_EQ(read("conf/p.toml"), "[network]\n");
    EXPECT_THAT(inside({}, "mv conf old"), Exits(0));
}

TEST_F(EarlierRun, DeletingThePolicyStopsARunBesideItAndOneAfterItIsKilled) {
    const auto other = write(home / "other.toml", "");
    for (const auto& options : {Strings(), Strings{"--policy", other}}) {
        write("devs-sandbox.toml", "[network]\ndeny = [\"ok.example.com\"]\n");
        ASSERT_THAT(devs({"policy", "trust"}), Exits(0));
        auto first = start_inside(options, "echo started; read go; rm devs-sandbox.toml; echo removed; sleep 60");
        first.await_output("started");
        EXPECT_THAT(inside({}, "true"), Exits(0));
        first.write("\n");
        first.await_output("removed");
        EXPECT_THAT(inside({}, "true"), AllOf(Exits(125), Err(HasSubstr("was removed during a run"))));
        first.signal(SIGKILL);
        first.wait();
        EXPECT_THAT(inside({}, "true"), Exits(125));
    }
}

TEST_F(EarlierRun, DeletingThePolicyStopsTheNextRunUntilThatIsAccepted) {
    write("devs-sandbox.toml", "[files]\nhide = ['.env']\n");
    must("devs-sandbox policy trust; devs-sandbox run -- rm devs-sandbox.toml");
    EXPECT_THAT(inside({}, "echo ran"), AllOf(Exits(125), Out(""), Err(HasSubstr("policy trust"))));
    must("devs-sandbox policy trust");
    EXPECT_THAT(inside({}, "echo ran"), Prints("ran\n"));
}

TEST_F(EarlierRun, PolicyCannotBeDeletedWhereThatCouldNotBeRecorded) {
    write("devs-sandbox.toml", "[files]\nhide = ['.env']\n");
    must("devs-sandbox policy trust; chmod a-w ~/.local/state/devs-sandbox/trust");
    EXPECT_THAT(inside({}, "rm devs-sandbox.toml || echo kept"), Prints("kept\n"));
}

TEST_F(EarlierRun, NewWorkspaceMarkerDoesNotShedThePolicy) {
    write("sub/.env", "made-up-key");
    write("devs-sandbox.toml", "[files]\nhide = ['sub/.env']\n");
    must("git init -q; devs-sandbox policy trust");
    EXPECT_THAT(inside({}, "touch go.work", {.cwd = project / "sub"}), Exits(0));
    EXPECT_THAT(inside({}, "cat .env", {.cwd = project / "sub"}), Prints(""));
}

TEST_F(EarlierRun, LogGivenAsOutputKeepsItsContentToItself) {
    write(home / "log", "earlier\n");
    must(
        "devs-sandbox run -- sh -c 'echo a; echo b >&2; : >/dev/stdout; seq 100000; test -p /dev/stdout' >>~/log 2>&1");
    EXPECT_THAT(read(home / "log"), AllOf(StartsWith("earlier\na\nb\n1\n"), testing::EndsWith("\n100000\n")));
}

TEST_F(EarlierRun, SettingsWithBareCarriageReturnsCarryNoCredential) {
    write(home / ".gitconfig", "[user]\rname = Tester\r[github]\rtoken = made-up-key\r");
    EXPECT_THAT(inside({}, "git config --list"), Prints(AllOf(HasSubstr("Tester"), Not(HasSubstr("made-up-key")))));
}

TEST_F(EarlierRun, HomeInsideTheCheckoutIsStillPrivate) {
    write("home/token", "made-up-key");
    must("git init -q");
    env["HOME"] = project / "home";
    EXPECT_THAT(inside({}, "touch made; ls ~"), Prints(""));
    EXPECT_TRUE(status_of(project / "made"));
}

}  // namespace
}  // namespace devs::test
