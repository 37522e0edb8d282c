// scripts/slurm, with a real one-node Slurm and with an sbatch that only keeps what it is given.
#include "result/files/result_file.hpp"
#include "script.hpp"

namespace harness::test {
namespace {

using testing::AllOf;

class Slurm : public Script {
 protected:
  Slurm() { write("config.json", R"({"plugin": "twice", "params": {"n": [1, 2, 3, 4, 5]}})"); }

  // Leaves each job's options and script in the files `tasks` and `merge`.
  Ran submit(const std::string& arguments) const {
    fake("sbatch", R"([[ $* == *--array* ]] && job=tasks || job=merge
        { echo "$* ${!SBATCH_*}"; cat; } >$job; echo 7)");
    return script(R"(rm -rf tasks merge results *.shards; export SBATCH_MEM_PER_GPU=1G
        HARNESS_BUILD_DIR=$build "$source/scripts/slurm" config.json )" +
                  arguments);
  }
};

TEST_F(Slurm, RunsTheShardsAndMergesThem) {
  if (shell("PATH=$PATH:/usr/sbin; for each in sbatch slurmctld slurmd munged; do command -v $each "
            "|| exit; done")
          .status != 0)
    GTEST_SKIP() << "no Slurm";
  const Ran ran = script(R"(HARNESS_BUILD_DIR=$build "$source/tests/package/with-slurm" \
      timeout 120 "$source/scripts/slurm" config.json --shards 3 -o 'all of it.json' --wait \
      --gres=gpu:1 --gpu-bind=closest --mem-per-gpu=100M --cpus-per-gpu=1 -- --device cpu --budget 0)");
  ASSERT_EQ(ran.status, 0) << ran.out << ran.err;
  const Result result = read_result(dir_ / "all of it.json");
  EXPECT_TRUE(result.complete);
  EXPECT_EQ(result.cases.size(), 5);
}

TEST_F(Slurm, TasksKeepEveryOptionForGpusAndTheMergeGetsNone) {
  const std::string options =
      "--gres=gpu:a100:1 --gpu-bind=closest --gpu-freq=high --mem-per-gpu=8G --cpus-per-gpu=4 "
      "--ntasks-per-gpu=1 --gres-flags=enforce-binding --tres-bind=gres/gpu:closest";
  ASSERT_EQ(submit(options + " --partition=gpu").status, 0);
  EXPECT_THAT(read("tasks"),
              AllOf(HasSubstr(options), HasSubstr("--partition=gpu"), Not(HasSubstr("--gpus=1"))));
  EXPECT_THAT(read("merge"), AllOf(HasSubstr("merge.log --partition=gpu "), Not(HasSubstr("GPU"))));
}

TEST_F(Slurm, TasksAskForAGpuUnlessAnOptionDoes) {
  for (const auto& [options, added] : {std::pair{"", true},
                                       {"--gpu-bind=closest --mem-per-gpu=8G", true},
                                       {"--gres=tmp:1G", true},
                                       {"--gres=tmp:1G,gpu:2", false},
                                       {"--gres=shard:1", false},
                                       {"--gpus-per-node=1", false},
                                       {"-G2", false},
                                       {"--tres-per-task=gres/gpu=1", false},
                                       {"-- --device cpu", false}}) {
    ASSERT_EQ(submit(options).status, 0) << options;
    EXPECT_EQ(read("tasks").find("--gpus=1") != std::string::npos, added) << options;
  }
}

TEST_F(Slurm, ATaskWithNoGpuDoesNotTimeTheCpu) {
  if (has_gpu()) GTEST_SKIP() << "this machine has a GPU";
  ASSERT_EQ(submit("").status, 0);
  const Ran task = shell("SLURM_ARRAY_TASK_ID=1 bash <(tail -n +2 tasks)");
  EXPECT_EQ(task.status, 2);
  EXPECT_THAT(task.err, HasSubstr("--device gpu: this machine has no NVIDIA driver"));
}

TEST_F(Slurm, OnlyAnEarlierResultMayBeOverwritten) {
  write("mine.cu", "// a day's work\n");
  script(
      R"(cp "$build/lib/harness/plugins/twice.so" .; mkdir folder; ln -s config.json link.json)");
  for (const std::string output : {"config.json", "link.json", "mine.cu", "twice.so", "folder"}) {
    const Ran ran = submit("-o " + output);
    EXPECT_EQ(ran.status, 2) << output;
    EXPECT_THAT(ran.err, HasSubstr(output));
    EXPECT_FALSE(exists(dir_ / "tasks") || exists(dir_ / (output + ".shards"))) << output;
  }
  write("old.json", read_source("tests/data/result-v1.json"));
  EXPECT_EQ(submit("-o old.json").status, 0);
}

}  // namespace
}  // namespace harness::test
