// rivno-farm as a user runs it: its log, resuming, and the processes that jobs start.
#include <csignal>
#include <map>

#include "farm_fixture.hpp"

namespace {

using testing::HasSubstr;

TEST_F(Farm, KeepsOutputAndStatusAndRetries) {
  write("jobs",
        "\xEF\xBB\xBF# comment\r\necho out; echo err >&2\r\n \r\n"
        "echo >>tries; exit 3\n"
        "test -e once || { touch once; exit 1; }\n"
        "printf '\\377\\000ab'\n"
        "yes aé | head -c 5000000\n"
        "kill -USR1 $$");
  EXPECT_THAT(farm(3, "--retries=2 --max-output=6"), testing::ElementsAre(4, 2, 0));
  auto log = records();
  EXPECT_EQ(log[2]["stdout"], "out\n");
  EXPECT_EQ(log[2]["stderr"], "err\n");
  EXPECT_EQ(log[4]["status"], 3);
  EXPECT_EQ(read("tries"), "\n\n\n");
  EXPECT_EQ(log[5]["attempts"], 2);
  EXPECT_EQ(log[6]["stdout_base64"], "/wBhYg==");
  EXPECT_EQ(log[7]["stdout"], "aé\na");
  EXPECT_EQ(log[7]["stdout_bytes"], 5'000'000);
  EXPECT_EQ(log[8]["status"], 128 + SIGUSR1);
}

TEST_F(Farm, LinesRunUnderBashWithExportedFunctionsAndWithoutBashrc) {
  write(".bashrc", "echo from bashrc");
  write("jobs",
        "sh -c 'echo out; echo err >&2; exit 3' &> output.txt\n"
        "module load gcc\n"
        "source /dev/null\n"
        "cat <(echo {1..3})\n"
        "-x 2>/dev/null || echo not an option\n");
  write("with-module", "module() {\n echo \"$2\"\n}\nexport -f module\nexec env SHLVL=0 \"$@\"");
  EXPECT_THAT(farm(2, "", "HOME=$PWD SSH_CLIENT=x bash with-module"),
              testing::ElementsAre(4, 1, 0));
  auto log = records();
  EXPECT_EQ(log[1]["status"], 3);
  EXPECT_EQ(read("output.txt"), "out\nerr\n");
  EXPECT_EQ(log[2]["stdout"], "gcc\n");
  EXPECT_EQ(log[3]["status"], 0);
  EXPECT_EQ(log[4]["stdout"], "1 2 3\n");
  EXPECT_EQ(log[5]["stdout"], "not an option\n");
}

TEST_F(Farm, AnotherShellMayBeChosenByPathOrByName) {
  write("jobs", "echo $0 $WRAPPED");
  write("wrapper", "#!/bin/sh\nWRAPPED=yes exec sh \"$@\"");
  for (const auto& [name, output] :
       {std::pair{"/bin/sh", "sh\n"}, {"./wrapper", "sh yes\n"}, {"wrapper", "sh yes\n"}}) {
    EXPECT_THAT(
        farm(0, std::string("--shell=") + name, "rm -f log; chmod +x wrapper; PATH=\"$PATH:$PWD\""),
        testing::ElementsAre(1, 0, 0));
    EXPECT_EQ(records()[1]["stdout"], output);
  }
}

TEST_F(Farm, AShellThatFailsOnOneRankIsRefusedOnAll) {
  write("jobs", "touch ran");
  write("wrapper", "#!/bin/sh\nmkdir first && exit 1\nexec sh \"$@\"");
  expect_refusal(3, "farm jobs --log=log --shell=./wrapper", 2, "it is not a working shell",
                 "chmod +x wrapper;");
  EXPECT_EQ(shell("ls").out, "err\nfirst\njobs\nout\nwrapper\n");
}

TEST_F(Farm, ALongJobHoldsBackNeitherOtherJobsNorTheirRecords) {
  std::string jobs;
  for (int i = 0; i <= 300; ++i) {
    jobs += (i == 21 ? until("[ $(wc -l <log) = 301 ]") : "echo " + std::to_string(i)) + '\n';
  }
  write("jobs", jobs);
  EXPECT_THAT(farm(3, "--threads=1"), testing::ElementsAre(301, 0, 0));
  EXPECT_EQ(records().size(), 301);
}

TEST_F(Farm, ResumesAStoredLogWithATornRecordAfterTheJobsWereEdited) {
  const std::string stored = read(RIVNO_FARM_LOG);
  write("log", stored + R"({"line":4,"copy":1,"command":"echo c >>ran","status":0,"tim)");
  write("jobs",
        "echo new >>ran\necho \xE9 | tee -a ran\necho a | tee -a ran\necho c >>ran\n"
        "echo b >>ran; exit 3\necho a | tee -a ran\n");
  EXPECT_THAT(farm(2, "--resume"), testing::ElementsAre(5, 1, 3));
  EXPECT_EQ(shell("sort ran").out, "a\nc\nnew\n");
  EXPECT_THAT(read("log"), testing::StartsWith(stored));
  EXPECT_EQ(records()[6]["copy"], 2);

  shell("rm ran; truncate -s -1 log");
  EXPECT_THAT(farm(0, "--resume-failed"), testing::ElementsAre(5, 1, 5));
  EXPECT_EQ(read("ran"), "b\n");

  const std::string nest = std::string(200'000, '[') + std::string(200'000, ']');
  write("log", read("log") + R"({"a":)" + nest + R"(,"b":1,"c":2})" + '\n');
  EXPECT_THAT(farm(0, "--resume"), testing::ElementsAre(5, 1, 6));

  write("log", stored.substr(0, 30));
  EXPECT_THAT(farm(0, "--resume"), testing::ElementsAre(5, 1, 0));
  EXPECT_THAT(farm(0, "--resume"), testing::ElementsAre(5, 1, 6));
}

TEST_F(Farm, BadInputRunsNothingAndHarmsNoFile) {
  write("jobs", "touch ran");
  write("joined", "touch ran\necho \\\n a\n");
  write("log", R"({"format":"rivno-farm-log","version":2})");
  write("long", R"({"format":"rivno-farm-log","version":1})" + std::string(2000, ' '));
  write("odd", "{\"format\":\"rivno-farm-log\",\"version\":\"\x7f\"}");
  const std::map<std::string, std::string> cases{
      {"jobs", "missing --log=FILE"},
      {"none --log=new", "cannot read 'none'"},
      {"joined --log=new", "joined:2: a command cannot continue"},
      {"jobs --log=log", "'log' exists; add --resume"},
      {"jobs --log=log --resume", "log:1: the log has version 2"},
      {"jobs --log=jobs --resume", "jobs:1: this is not a log"},
      {"jobs --log=long --resume", "long:1: this is not a log"},
      {"jobs --log=odd --resume", "odd:1: the log has version unknown"},
      {"jobs --log=new --shell=no-such-shell", "there is no such program in PATH"},
      {"jobs --log=new --shell=/no/such/shell", "cannot use --shell=/no/such/shell on "},
      {"jobs --log=new --shell=./jobs", "Permission denied"},
      {"jobs --log=new --shell=true", "it is not a working shell"},
      {"jobs --log=/dev/null", "must be a regular file"}};
  for (const auto& [arguments, cause] : cases) {
    const Printed printed = launch(2, "farm " + arguments);
    EXPECT_EQ(printed.status, 2) << arguments;
    EXPECT_THAT(printed.err, HasSubstr(cause));
    EXPECT_EQ(std::ranges::count(printed.err, '\n'), 1) << arguments;
  }
  EXPECT_EQ(shell("ls").out, "err\njobs\njoined\nlog\nlong\nodd\nout\n");
  EXPECT_EQ(read("jobs") + read("log"), R"(touch ran{"format":"rivno-farm-log","version":2})");
}

TEST_F(Farm, ARecordThatCannotBeWrittenFailsTheFarm) {
  const std::string limit_helper = "prlimit --pid $PPID --fsize=1";
  // The record becomes due after the last job, and then while another job runs.
  for (const std::string& jobs : {limit_helper + "; sleep 0.02", limit_helper + "\nsleep 100"}) {
    write("jobs", jobs);
    expect_refusal(0, "farm jobs --log=log --threads=1", 1, "File too large", "rm -f log;");
  }
}

TEST_F(Farm, JobsInheritNothingAndMayBeMpiPrograms) {
  // Open MPI needs the tests' own settings again.
  write("jobs",
        "env\nls /proc/$$/fd; readlink /proc/$$/fd/0\n"
        ". ./settings; " RIVNO_MPIEXEC " -n 3 '" RIVNO_BIN
        "'/rivno-queens --n=8 --json\n"
        "'" RIVNO_BIN "'/rivno-farm /dev/null --log=log --resume\n");
  EXPECT_THAT(farm(2, "7<jobs",
                   "export -p | grep -E ' (OMPI|PRTE)_' >settings; "
                   "RIVNO_BALANCE=all SLURM_STEP_ID=0 MINE=kept"),
              testing::ElementsAre(3, 1, 0));
  auto log = records();
  const std::string variables = '\n' + log[1]["stdout"].get<std::string>();
  EXPECT_THAT(variables, HasSubstr("\nMINE=kept\n"));
  EXPECT_THAT(
      variables,
      testing::Not(testing::ContainsRegex("\n(RIVNO_|PMIX?_|HYD|OMPI_|MPI_LOCAL|SLURM_STEP)")));
  EXPECT_EQ(log[2]["stdout"], "0\n1\n2\n/dev/null\n");
  const Record inner = Record::parse(log[3]["stdout"].get<std::string>());
  EXPECT_EQ(inner["result"]["solutions"], 92);
  EXPECT_EQ(inner["run"]["ranks"], 3);
  EXPECT_EQ(log[4]["stderr"], "rivno-farm: another rivno-farm is using 'log'\n");
}

TEST_F(Farm, AJobLastsUntilItsSessionIsEmpty) {
  // $$ is the job's shell in a subshell too, so each background process outlives the shell.
  const std::string after_shell = until("[ ! -e /proc/$$ ]") + " && ";
  write("jobs",
        "(" + after_shell + "echo late; echo done >late.txt) &\n" +
            "seq 500000 > >(gzip -9 >part; " + after_shell + "mv part numbers.gz)\n" + "set -m; (" +
            after_shell + "echo other group) & exit 3\n" +
            // Each process forks and exits, while a daemon makes the helper search /proc for them.
            "setsid sleep 100 & f() { if (($1)); then f $(($1 - 1)) & else echo last; fi; }; f "
            "200\n" +
            // The last process in the session is the child of a daemon, which never reaps it.
            "( (" + until("[ -e left ]") + "; " + after_shell +
            "echo child) & exec setsid sh -c 'touch left; exec sleep 1000') &\n");
  EXPECT_THAT(farm(2, ""), testing::ElementsAre(4, 1, 0));
  auto log = records();
  EXPECT_EQ(log[1]["stdout"], "late\n");
  EXPECT_EQ(read("late.txt"), "done\n");
  EXPECT_EQ(shell("gunzip <numbers.gz | wc -l").out, "500000\n");
  EXPECT_EQ(log[3]["stdout"], "other group\n");
  EXPECT_EQ(log[3]["status"], 3);
  EXPECT_EQ(log[4]["stdout"], "last\n");
  EXPECT_EQ(log[5]["stdout"], "child\n");
}

TEST_F(Farm, AJobThatWaitsOnlyForBackgroundProcessesIsNamedOnce) {
  // The test's standard error is the file `err`.
  write("jobs", "true\n(sh await-message) &\n");
  write("await-message", until("grep -q background err") + "; sleep 0.3");
  const Printed printed = launch(2, "farm jobs --log=log");
  EXPECT_EQ(printed.status, 0);
  EXPECT_EQ(printed.err, "rivno-farm: the job on line 2, '(sh await-message) &', on " +
                             records()[2]["host"].get<std::string>() +
                             ": its shell has ended, and it is waiting only for its background "
                             "processes\n");
}

TEST_F(Farm, DaemonsAreKilledAndCountedWhenTheJobEnds) {
  write("jobs",
        "setsid sleep 1000 & echo $! >>pids\n"
        // It leaves the session only after the shell has ended, which sends no signal.
        "(" +
            until("[ ! -e /proc/$$ ]") + "; exec setsid sleep 1000) & echo $! >>pids\ntrue\n");
  EXPECT_THAT(farm(2, ""), testing::ElementsAre(3, 0, 0));
  expect_descendants_gone(2);
  auto log = records();
  EXPECT_EQ(log[1]["daemons_killed"], 1);
  EXPECT_EQ(log[2]["daemons_killed"], 1);
  EXPECT_EQ(log[3]["daemons_killed"], 0);
}

TEST_F(Farm, TheFirstFewJobsWhoseDaemonsWereKilledAreNamed) {
  const std::string daemon = "setsid sleep 1000 &";
  const auto warning = [&](int line) {
    return "rivno-farm: the job on line " + std::to_string(line) + ", '" + daemon +
           "', started a daemon, which was killed when the job ended\n";
  };
  std::string jobs = "setsid --wait true\n" + daemon + '\n';
  write("jobs", jobs);
  const Printed one = launch(2, "farm jobs --log=log");
  EXPECT_EQ(one.status, 0);
  EXPECT_EQ(one.err, warning(2));

  for (int i = 0; i < 20; ++i) jobs += daemon + '\n';
  write("jobs", jobs);
  const Printed many = launch(3, "farm jobs --log=log --resume --threads=2");
  EXPECT_EQ(many.status, 0);
  EXPECT_THAT(many.err, testing::StartsWith(warning(3) + warning(4) + warning(5) +
                                            "rivno-farm: 20 jobs in all had daemons killed"));
  EXPECT_EQ(std::ranges::count(many.err, '\n'), 4);
}

TEST_F(Farm, TheTimeLimitPointsToResumeWhichRunsEachRemainingJobOnce) {
  std::string jobs;
  for (int i = 0; i < 40; ++i) jobs += "echo >>ran; test -e hurry || sleep 1\n";
  write("jobs", jobs);
  expect_refusal(2, "farm jobs --log=log --threads=1 --time-limit=0.5", 1,
                 "the run reached the time limit; run it again with --resume");
  const int logged = static_cast<int>(records().size());
  EXPECT_THAT(farm(2, "--resume", "touch hurry;"), testing::ElementsAre(40, 0, logged));
  EXPECT_EQ(read("ran").size(), 40);
}

TEST_F(Farm, ATimeoutKillsEveryProcessAndFailsTheJobEvenIfItsShellReturned0) {
  write("jobs",
        start_descendants + "\ntrap '' TERM; " + start_descendants + "; echo begun; wait\n");
  EXPECT_THAT(farm(2, "--timeout=2"), testing::ElementsAre(0, 2, 0));
  expect_descendants_gone(6);
  for (const auto& [line, record] : records()) {
    EXPECT_EQ(record["timed_out"], true) << line;
    EXPECT_EQ(record["status"], 128 + SIGKILL) << line;
  }
  EXPECT_EQ(records()[2]["stdout"], "begun\n");
}

}  // namespace
