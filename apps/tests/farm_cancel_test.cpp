// Stopping rivno-farm: a job that was cut short gets no record, and leaves no process.
#include <thread>

#include "farm/cancel.hpp"
#include "farm_fixture.hpp"

namespace {

/// Does as a batch system may: signals a job's `sleep` first, and the helper only after the job's
/// shell has gone on and ended.
class FarmCancel : public Farm {
 protected:
  struct Processes {
    pid_t helper = 0;
    pid_t shell = 0;
    pid_t sleep = 0;
  };

  /// The fields of /proc/PID/stat from the state on, or "X" if the process has gone.
  std::string state_and_parent(pid_t process) {
    const std::string stat = read("/proc/" + std::to_string(process) + "/stat");
    return stat.empty() ? "X" : stat.substr(stat.rfind(')') + 2);
  }

  /// `line` calls `work`, a program that sleeps on its first run and succeeds on later ones.
  void cancel_from_the_bottom_up(const std::string& line, int signal, bool sigcont_first,
                                 bool reaches_rank_first = false) {
    SCOPED_TRACE(line + " with signal " + std::to_string(signal));
    shell("rm -f log pids");
    write("work", "test -e pids && exit; echo $JOB $$ >new; mv new pids; exec sleep 100");
    write("jobs", "export JOB=\"$PPID $$\"; " + line + '\n');
    std::jthread batch_system([&](const std::stop_token& farm_ended) {
      const auto await = [&](const auto& condition) {
        for (; !farm_ended.stop_requested(); usleep(1000)) {
          if (condition()) return true;
        }
        return false;
      };
      if (!await([&] { return std::filesystem::exists(folder / "pids"); })) return;
      Processes job;
      std::istringstream(read("pids")) >> job.helper >> job.shell >> job.sleep;
      pid_t rank = 0;
      std::istringstream(state_and_parent(job.helper).substr(1)) >> rank;
      ASSERT_GT(rank, 1);
      if (sigcont_first) {
        for (const pid_t pid : {job.sleep, job.shell, job.helper, rank}) kill(pid, SIGCONT);
      }
      kill(job.sleep, signal);
      await([&] { return kill(job.sleep, 0) != 0 && kill(job.shell, 0) != 0; });
      // It sleeps next either in its grace period or, wrongly, after writing the record.
      ASSERT_TRUE(await([&] { return state_and_parent(job.helper).starts_with('S'); }));
      kill(reaches_rank_first ? rank : job.helper, signal);
    });
    EXPECT_NE(launch(0, "farm jobs --log=log --threads=1").status, 0);
    batch_system.request_stop();
    batch_system.join();
    EXPECT_THAT(records(), testing::IsEmpty());
    EXPECT_THAT(farm(0, "--resume"), testing::ElementsAre(1, 0, 0));
  }
};

TEST_F(FarmCancel, AfterSigcontAJobThatHidesTheKillGetsNoRecord) {
  const std::string line = "exec 2>/dev/null; sh work; echo done";
  cancel_from_the_bottom_up(line, SIGTERM, true);
  cancel_from_the_bottom_up(line, SIGTERM, true, true);
}

TEST_F(FarmCancel, WithoutSigcontAJobThatShowsTheKillGetsNoRecord) {
  for (const int signal : {SIGTERM, SIGUSR1, SIGKILL}) {
    cancel_from_the_bottom_up("sh work; echo done", signal, false);
  }
  cancel_from_the_bottom_up("exec 2>/dev/null; sh work", SIGUSR1, false);
  cancel_from_the_bottom_up("exec sh work", SIGINT, false);
  cancel_from_the_bottom_up("(" + until("[ ! -e /proc/$$ ]") + "; exec sh work) &", SIGTERM, false);
}

TEST_F(FarmCancel, WithoutSigcontAJobThatRanAWhileGetsNoRecordEvenIfItHidesTheKill) {
  cancel_from_the_bottom_up("exec 2>/dev/null; test -e pids || sleep 0.2; sh work; echo done",
                            SIGTERM, false);
}

TEST_F(FarmCancel, SignalsThatNoCancelFollowsLoseNoRecord) {
  write("jobs", "kill -CONT $PPID\nkill -TERM $$\nsh -c 'kill $$'; echo done\n");
  EXPECT_THAT(farm(0, "--threads=3"), testing::ElementsAre(2, 1, 0));
  EXPECT_EQ(records().size(), 3);
  EXPECT_EQ(records()[2]["status"], 128 + SIGTERM);
}

TEST(FarmGrace, WithoutEvidenceItIsTenTimesTheRunUpTo2Seconds) {
  farm::Attempt attempt;
  attempt.exit_statuses = {0, 1, 128 + SIGSEGV};
  attempt.err.kept = "Quitting\nKilled 3 workers\n";
  for (const auto& [ran, grace] : {std::pair{0.001, 0.01}, {0.2, 2.0}, {86400.0, 2.0}}) {
    attempt.seconds = ran;
    EXPECT_DOUBLE_EQ(farm::grace_seconds(attempt), grace);
  }
}

TEST(FarmGrace, SignsOfAKillGiveAShortAttemptTheFullPeriod) {
  farm::Attempt by_status;
  by_status.exit_statuses = {0, 128 + SIGINT};
  EXPECT_EQ(farm::grace_seconds(by_status), 2);
  for (const char* report : {"Terminated\n", "bash: line 1: 7 Killed           sleep 9\n"}) {
    farm::Attempt by_report;
    by_report.err.kept = report;
    EXPECT_EQ(farm::grace_seconds(by_report), 2) << report;
  }
}

TEST(FarmGrace, SigcontCoversEveryAttemptThatEndsSoonAfterIt) {
  farm::CancelMonitor cancel(-1);
  const double before = cli::monotonic_seconds();
  raise(SIGCONT);
  for (int i = 0; i < 2; ++i) EXPECT_GE(cancel.end_of_grace({}), before + 5);
}

TEST_F(Farm, AKilledFarmLeavesNoProcessAndResumes) {
  // A job's parent is its helper, whose parent is the rank.
  const std::string rank = " $(cut -d' ' -f4 /proc/$PPID/stat)";
  for (const std::string& kill_arguments :
       {"-INT" + rank, "-TERM" + rank, "-KILL" + rank, std::string("-TERM $PPID $$")}) {
    SCOPED_TRACE(kill_arguments);
    shell("rm -f log pids ran");
    write("jobs", "test -e pids && exit; " + until("[ $(wc -l <log) = 2 ]") + "; " +
                      start_descendants + "; kill " + kill_arguments + "; wait\necho once >>ran\n");
    EXPECT_NE(launch(2, "farm jobs --log=log --threads=1").status, 0);
    shell("(for pid in $(cat pids); do " + until("[ ! -e /proc/$pid ]") + "; done)");
    expect_descendants_gone(3);
    EXPECT_THAT(farm(2, "--resume"), testing::ElementsAre(2, 0, 1));
    EXPECT_EQ(read("ran"), "once\n");
  }
}

}  // namespace
