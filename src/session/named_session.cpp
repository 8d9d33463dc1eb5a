#include "session/named_session.hpp"

#include <poll.h>
#include <sys/signalfd.h>

#include <csignal>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/systemd.hpp"
#include "session/foreground.hpp"

namespace devs {
namespace {

class Server {
public:
    Server(Session& session, ControlListener& listener, const std::string& name, int signals)
        : session_(session), listener_(listener), name_(name), signals_(signals) {}

    int run(const std::function<void()>& before_finish) {
        const auto timeout = session_.loaded().config.timeout;
        const auto started = Clock::now();
        while (!status_) {
            std::array<pollfd, 3> events{{{.fd = listener_.fd(), .events = POLLIN},
                                          {.fd = signals_, .events = POLLIN},
                                          {.fd = session_.end_handle(), .events = POLLIN}}};
            const auto left = timeout ? std::chrono::ceil<Duration>(started + *timeout - Clock::now()).count() : -1;
            if (timeout && left <= 0) {
                log_error("the session ran out of time and is stopped; --timeout sets the limit");
                status_ = timeout_status;
                break;
            }
            ::poll(events.data(), events.size(), static_cast<int>(std::min<long>(left, INT32_MAX)));
            if (events[2].revents != 0) status_ = 128 + SIGKILL;
            if (events[1].revents != 0) hear_signal();
            if (events[0].revents != 0) answer();
        }
        return stop(before_finish);
    }

private:
    void hear_signal() {
        signalfd_siginfo signal{};
        if (::read(signals_, &signal, sizeof signal) != sizeof signal || signal.ssi_signo == SIGPIPE) return;
        try {
            if (signal.ssi_signo == SIGHUP) return reload();
            status_ = 0;
        } catch (const std::exception& error) {
            log_error(error.what());
        }
    }

    void reload() {
        notify_systemd(
            cat("RELOADING=1\nMONOTONIC_USEC=", Clock::now().time_since_epoch() / std::chrono::microseconds(1)));
        try {
            session_.reload();
        } catch (...) {
            notify_systemd("READY=1");
            throw;
        }
        notify_systemd("READY=1");
    }

    void answer() {
        std::optional<ControlListener::Call> call;
        try {
            call = listener_.accept();
            if (call) carry_out(*call);
        } catch (const std::exception& error) {
            if (call) send_words(call->peer.get(), false, {error.what()});
        }
    }

    void carry_out(ControlListener::Call& call) {
        const auto& verb = call.words[0];
        Strings words;
        if (verb == "stop") {
            status_ = 0;
            stopper_ = std::move(call.peer);
            return;
        }
        // The caller then asks init itself, exactly as `run` does.
        if (verb == "enter") {
            const auto command = session_.command({});
            words = {cat(session_.memory_kills()), cat(session_.counters().refused), session_.loaded().project.root,
                     command.folder};
            Strings secrets;
            for (const auto& secret : session_.secrets()) secrets.push_back(secret.name);
            words.push_back(join(secrets, "="));
            for (const auto& [name, value] : command.variables) words.push_back(cat(name, '=', value));
            return send_words(call.peer.get(), true, words, {session_.control()});
        }
        if (verb == "describe") {
            words = {describe()};
        } else if (verb == "explain-failure" && call.words.size() == 3) {
            words = explain_failure(call.words[1], parse_number(call.words[2]).value_or(0));
        } else if (verb == "reload") {
            reload();
        } else if ((verb == "allow" || verb == "deny") && call.words.size() == 2) {
            words = {session_.add_rule(verb == "allow" ? Effect::allow : Effect::deny, call.words[1])};
        } else {
            fail("the session does not know the request ", in_quotes(verb), "; it may be of another version");
        }
        send_words(call.peer.get(), true, words);
    }

    // What happened since a command entered, going by the two counts that it was given then.
    Strings explain_failure(const std::string& memory_kills, std::uint64_t refusals) {
        const auto refused = session_.loaded().config.quiet ? "" : session_.refusals_after(refusals);
        return {cat(session_.memory_kills()) != memory_kills ? memory_kill_message : "",
                replace_all(refused, "--allow ", cat("devs-sandbox allow ", name_, ' '))};
    }

    std::string describe() {
        return cat("{\"name\":", in_quotes(name_), ",\"sessionId\":\"", session_.id(), "\",\"pid\":", ::getpid(),
                   ",\"project\":", in_quotes(session_.loaded().project.root.native()),
                   ",\"startedMs\":", session_.started_ms(), ",\"counters\":", session_.counters().json(), '}');
    }

    int stop(const std::function<void()>& before_finish) {
        notify_systemd("STOPPING=1");
        listener_.stop_listening();
        init::terminate(session_.control());
        wait_readable(session_.end_handle(), termination_grace);
        if (before_finish) before_finish();
        const auto messages = session_.finish(*status_, signals_);
        for (const auto& message : messages) log_notice(message);
        if (stopper_) send_words(stopper_.get(), true, session_.loaded().config.quiet ? Strings() : messages);
        const bool fails = *status_ == 0 && session_.loaded().config.fail_on_block && session_.counters().refused > 0;
        return fails ? blocked_status : *status_;
    }

    Session& session_;
    ControlListener& listener_;
    const std::string& name_;
    int signals_;
    std::optional<int> status_;
    Fd stopper_;
};

}  // namespace

Fd take_session_signals() {
    return take_signals({SIGHUP, SIGINT, SIGTERM, SIGPIPE});
}

int serve_session(Session& session, ControlListener& listener, const std::string& name, int signals,
                  const std::function<void()>& before_finish) {
    return Server(session, listener, name, signals).run(before_finish);
}

}  // namespace devs
