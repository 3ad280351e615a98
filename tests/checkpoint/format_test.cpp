#include <sys/resource.h>

#include <csignal>

#include "io/checkpoint_file.hpp"
#include "jobs.hpp"

namespace mote::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

// Never write this again: a new version of the format gets a file of its own.
constexpr auto version_1 = "tests/checkpoint/version-1.ckpt";

class Files : public Checkpoints {
 protected:
  static Job small_job() {
    return {walk_model, {{"y", wave(8)}}, {.particles = 64, .seed = 7, .device = DeviceKind::cpu}};
  }

  void save_half() { ASSERT_FALSE(run_for(job, 5)); }

  void expect_refusal(const std::string& words) {
    const std::string before = contents();
    EXPECT_THAT([&] { run_for(job); }, fails_with(words));
    EXPECT_EQ(contents(), before);
  }

  // With a checksum that fits.
  void change_byte(std::size_t at) {
    std::string bytes = contents();
    ++bytes[at];
    bytes.resize(bytes.size() - 4);
    const std::uint32_t sum = io::checksum(bytes);
    overwrite(bytes.append(reinterpret_cast<const char*>(&sum), 4));
  }

  [[nodiscard]] std::size_t start_of_second_section() const {
    return 16 + io::read_checkpoint(path).sections.at(0).second.size();
  }

  Job job = requeued(small_job());
};

TEST_F(Files, DISABLED_WritesTheFileOfItsVersion) {
  save_half();
  fs::copy_file(path, version_1);
}

// If only the figures differ, the host's code has changed, and `journal_revision` must rise.
TEST_F(Files, VersionOneOpens) {
  if (!fs::exists("CMakeLists.txt")) GTEST_SKIP() << "it is run outside the sources";
  fs::copy_file(version_1, path);
  job.data = {{"y", wave(7)}};
  expect_refusal("`y` had 8 rows, and now has 7");
  job.data = {{"y", wave(8)}};
  job.options.seed.reset();
  const Result result = *run_for(job);
  const Result expected = small_job().run();
  EXPECT_EQ(result.seed, 7);
  EXPECT_NEAR(result.log_evidence, expected.log_evidence, 1e-9);
  ASSERT_EQ(result.filtered.size(), 8);
  for (std::size_t t = 0; t < 8; ++t) EXPECT_NEAR(result.filtered[t].mean, expected.filtered[t].mean, 1e-9);
}

TEST_F(Files, AnyDamageIsRefused) {
  save_half();
  const std::string whole = contents();
  for (std::size_t at = 1; at < whole.size(); at += at < 32 ? 1 : 37) {
    overwrite(whole.substr(0, at));
    expect_refusal("job.ckpt`: it is damaged or cut short");
    std::string flipped = whole;
    flipped[at] ^= 1 << at % 7;
    overwrite(flipped);
    expect_refusal("damaged");
  }
  overwrite(whole + '\n');
  expect_refusal("damaged");
}

TEST_F(Files, ALaterFormatIsRefused) {
  save_half();
  change_byte(8);
  expect_refusal("its format has version 2");
}

TEST_F(Files, TheWorkOfOtherReleasesAndKernelsIsDoneAgain) {
  for (const bool kernels : {false, true}) {
    save_half();
    // The revision starts the job's section. An entry starts with its steps, no growths, and its digest.
    change_byte(kernels ? start_of_second_section() + 16 : 16);
    notes.clear();
    EXPECT_EQ(essence(*run_for(job)), essence(small_job().run()));
    EXPECT_EQ(stages[0], "64 particles, step 1");
    EXPECT_THAT(notes, HasSubstr("done again"));
    fs::remove(path);
  }
}

TEST_F(Files, AChangedModelIsRefusedAtItsLine) {
  save_half();
  job.model.replace(job.model.find("0.7"), 3, "0.8");
  expect_refusal("the model `model.mote` has changed, first in line 5");
}

TEST_F(Files, AChangedOptionIsRefusedByName) {
  save_half();
  const Job same = job;
  const std::vector<std::pair<std::function<void(RunOptions&)>, std::string>> changes{
      {[](auto& options) { options.particles = 9; }, "made with --particles 64, and this run has --particles 9"},
      {[](auto& options) { options.seed = 8; }, "made with --seed 7, and this run has --seed 8"},
      {[](auto& options) { options.method = Method::importance; }, "--method importance"},
      {[](auto& options) { options.device = DeviceKind::cuda; }, "--device cuda"},
      {[](auto& options) { options.precision = Precision::f32; }, "--precision f32"},
      {[](auto& options) { options.ess_threshold = 0.25; }, "--ess-threshold 0.25"},
      {[](auto& options) { options.max_iterations = 5; }, "--max-iterations 5"},
      {[](auto& options) { options.forecast = 2; }, "--forecast 2"},
      {[](auto& options) { options.draws = 5; }, "--draws 5"},
      {[](auto& options) { options.given = {{"x[1]", 0.5}}; }, "--given x[1] = 0.5"}};
  for (const auto& [change, words] : changes) {
    change(job.options);
    expect_refusal(words);
    job = same;
  }
  job.outputs.predict = true;
  expect_refusal("made with no --predict, and this run has --predict");
}

TEST_F(Files, AMethodAndACountThatAreLeftOpenAreThoseOfTheFile) {
  job.options.method = Method::importance;
  const std::string expected = essence(*run_for(job));
  job.options = {.resume = path};
  EXPECT_EQ(essence(job.run()), expected);
}

TEST_F(Files, RevisedDataIsRefusedByNameAndRow) {
  job.model = R"(data T: int
data scale: real = 1
data y: real[T]
data ward: category[T] of G
x = 0.0
for t in range(T) do
  x ~ Normal(x, scale)
  y[t] ~ Normal(x + ward[t], 1)
return x
)";
  const auto table = [](const std::string& rows) { return Data().add_text("y,ward\n" + rows, "wards.csv"); };
  job.data = table("1,a\nNA,b\n3,a\n");
  run_for(job);
  job.data = table("1,a\nNA,b\n3.5,a\n4,a\n");
  expect_refusal("wards.csv:4: error: cannot resume from `" + path + "`: the data has changed at `y[2]`");
  job.data = table("1,a\n0,b\n3,a\n");
  expect_refusal("changed at `y[1]`");
  job.data = table("1,b\nNA,b\n3,a\n");
  expect_refusal("changed at `ward[0]`");
  job.data = table("1,a\nNA,c\n3,a\n");
  expect_refusal("the labels of the categories that `G` counts have changed");
  job.data = table("1,a\nNA,b\n3,a\n").set("scale", "2");
  expect_refusal("the data `scale` has changed");
  job.data = table("1.0,a\n,b\n3e0,a\n4,b\n");
  EXPECT_EQ(run_for(job)->observed_values, 3);
}

TEST_F(Files, OtherMethodsRefuseNewRows) {
  job.model = mean_model;
  run_for(job);
  job.data = {{"y", wave(9)}};
  expect_refusal("rows have been added to `y`, and only `filter` and `smc2`");
}

TEST_F(Files, NoOtherFileIsReplaced) {
  save_half();
  job.options.resume.clear();
  job.options.particles = 65;
  expect_refusal("cannot replace `" + path + "`: it was made with --particles 64");
  overwrite("my thesis");
  expect_refusal("it is not a checkpoint");
  overwrite("");
  EXPECT_TRUE(run_for(job));
  job.options.checkpoint = job.outputs.draws.emplace(folder / "draws.csv");
  expect_refusal("is also the checkpoint");
}

TEST_F(Files, TheJobsOwnCheckpointIsCarriedOnEvenWithoutResume) {
  save_half();
  job.options.resume.clear();
  run_for(job);
  EXPECT_EQ(stages[0], "64 particles, step 6");
}

TEST_F(Files, BadPathsFailBeforeSampling) {
  for (const fs::path& place : {folder / "absent/job.ckpt", folder}) {
    job.options.checkpoint = job.options.resume = place;
    expect_refusal("cannot write `" + place.string());
    EXPECT_TRUE(stages.empty());
  }
  job.options.checkpoint = path;
  job.options.resume = folder / "absent.ckpt";
  expect_refusal("absent.ckpt`: No such file");
}

TEST_F(Files, AJobThatFailsAtOnceLeavesNothingInTheWay) {
  job.options.given = {{"nothing", 1}};
  expect_refusal("nothing");
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST_F(Files, AFullDiskCostsNeitherTheCheckpointNorTheResult) {
  save_half();
  const std::string before = contents();
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{1000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  job.options.checkpoint_every = 0;
  const std::optional<Result> stopped = run_for(job, 1);
  std::optional<Result> result = run_for(job);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  EXPECT_FALSE(stopped);
  EXPECT_EQ(contents(), before);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
  EXPECT_THAT(notes, HasSubstr("File too large; the checkpoint stays as it was"));
  EXPECT_THAT(result->warnings.back().message, HasSubstr("cannot write `" + path));
  result->warnings.pop_back();
  EXPECT_EQ(essence(*result), essence(small_job().run()));
}

}  // namespace
}  // namespace mote::testing
