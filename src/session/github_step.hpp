// What a run owes GitHub Actions when it is a step of a job.
#pragma once

#include "audit/recorder.hpp"
#include "view/plan.hpp"

namespace devs {

class GitHubStep {
public:
    static bool is_present() { return variable("GITHUB_ACTIONS") == "true"; }

    // Hides the runner's command files, which steer later steps, and gives the command a GITHUB_OUTPUT and a
    // GITHUB_STEP_SUMMARY of its own.
    GitHubStep(PlannedView& planned, const std::string& session_id);
    GitHubStep(const GitHubStep&) = delete;
    ~GitHubStep();

    // Copies the outputs back, turns refusals into annotations, and adds the report to the step's summary.
    void finish(const Recorder& recorder, const Path& log, bool refusals_are_errors) const;

private:
    struct PrivateFile {
        std::string variable;
        Path path;
        Fd file;
    };
    std::vector<PrivateFile> files_;
};

}  // namespace devs
