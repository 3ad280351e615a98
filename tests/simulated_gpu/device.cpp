// Stands in for kernels/cuda.cpp and the CUDA build of the population's work, so that the host's side of a run on a
// GPU is tested without one. Kernels run on the CPU at width 1, but memory is kept apart as on a GPU: the host crashes
// if it touches the device's, and a launch is refused if it is handed the host's.
#include <sys/mman.h>

#include <cstring>
#include <map>
#include <mutex>
#include <stdexcept>

#include "ir/builder.hpp"
#include "kernels/backend.hpp"
#include "kernels/driver.hpp"
#include "kernels/population/steps.hpp"
#include "kernels/population/tasks.hpp"

namespace mote::kernels {
namespace {

constexpr std::size_t capacity = std::size_t{16} << 30;
constexpr std::size_t page = 4096;

class Arena {
 public:
  static Arena& only() {
    static Arena arena;
    return arena;
  }

  void* allocate(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    bytes = (bytes + page - 1) / page * page;
    std::byte* place = start_;
    for (const auto& [taken, size] : blocks_) {
      if (place + bytes <= taken) break;
      place = taken + size;
    }
    if (place + bytes > start_ + capacity) throw std::bad_alloc();
    blocks_[place] = bytes;
    return place;
  }

  void release(void* data) {
    const std::lock_guard lock(mutex_);
    madvise(data, blocks_.extract(static_cast<std::byte*>(data)).mapped(), MADV_DONTNEED);
  }

  void opened(const std::function<void()>& work) {
    const std::lock_guard lock(mutex_);
    mprotect(start_, capacity, PROT_READ | PROT_WRITE);
    work();
    mprotect(start_, capacity, PROT_NONE);
  }

  // A word counts as the host's pointer if a page of the host's is mapped there.
  void require_on_device(Word word) const {
    constexpr Word lowest_address = Word{1} << 44;
    unsigned char resident = 0;
    if (word >= lowest_address && word - kernels::word(start_) >= capacity &&
        mincore(std::bit_cast<void*>(word / page * page), 1, &resident) == 0) {
      throw std::logic_error("a launch on the GPU was given a pointer to the host's memory");
    }
  }

 private:
  std::mutex mutex_;
  std::byte* start_ =
      static_cast<std::byte*>(mmap(nullptr, capacity, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  std::map<std::byte*, std::size_t> blocks_;
};

class SimulatedLauncher : public Launcher {
 public:
  explicit SimulatedLauncher(Backend& cpu) : cpu_(cpu.launcher(Spread::caller)) {}

  void launch(const Compiled& kernel, std::int64_t count, std::span<const Word> words) override {
    for (const Word word : words.first(kernel.needs.words)) Arena::only().require_on_device(word);
    Arena::only().opened([&] { cpu_->launch(kernel, count, words); });
  }
  void wait() override {}
  [[nodiscard]] void* stream() const override { return nullptr; }

 private:
  std::unique_ptr<Launcher> cpu_;
};

class Simulated : public Backend {
 public:
  [[nodiscard]] int threads() const override { return 1; }
  void share(int /*workers*/, const std::function<void(int)>& work) override { work(0); }
  void* allocate(std::size_t bytes) override { return Arena::only().allocate(bytes); }
  void release(void* data) noexcept override { Arena::only().release(data); }
  void copy(void* into, const void* from, std::size_t bytes) override {
    Arena::only().opened([&] { std::memcpy(into, from, bytes); });
  }
  std::unique_ptr<Compiled> compile(ir::Module module) override { return cpu_->compile(std::move(module)); }
  std::unique_ptr<Launcher> launcher(Spread /*spread*/) override { return std::make_unique<SimulatedLauncher>(*cpu_); }

 private:
  std::unique_ptr<Backend> cpu_ = open_cpu(1, {.width = 1});
};

// Does what a GPU's launch of the task does, with teams of one.
template <class Task>
void run_launch(Task task, std::int64_t items) {
  if constexpr (std::is_base_of_v<Sum, Task>) {
    items = task.groups;
    task.strands = 1;
  }
  run_on_cpu(task, 0, items);
  if constexpr (std::is_same_v<Task, Weigh>) {
    for (int level = 1; level < task.tree.levels; ++level)
      run_on_cpu(Merge{task, level}, 0, task.islands * task.tree.width[level]);
    run_on_cpu(Decide{task}, 0, task.islands);
  }
  if constexpr (std::is_same_v<Task, Resample>) run_on_cpu(Refound{task}, 0, task.islands == 1 ? 1 : 0);
}

}  // namespace

bool cuda_driver_present() { return true; }
bool cuda_available() { return true; }
void take_gpu(int /*place*/) {}
std::size_t cuda_free_bytes() { return capacity; }
std::unique_ptr<Backend> open_cuda() { return std::make_unique<Simulated>(); }
std::string ptx_text(ir::Module /*module*/) { throw std::logic_error("a simulated GPU has no PTX"); }

template <class Task>
void run_on_gpu(const Task& task, std::int64_t items, void* /*stream*/) {
  // The padding in these may hold anything, and a swarm or a population owns all that they point to.
  if constexpr (!std::is_base_of_v<Selection, Task> && !std::is_base_of_v<Work, Task>) {
    for (const Word word : std::bit_cast<std::array<Word, sizeof(Task) / sizeof(Word)>>(task))
      Arena::only().require_on_device(word);
  }
  Arena::only().opened([&] { run_launch(task, items); });
}

#define MOTE_SIMULATED(Task) template void run_on_gpu(const Task&, std::int64_t, void*);
MOTE_EACH_TASK(MOTE_SIMULATED)
MOTE_SIMULATED(Fold)
MOTE_SIMULATED(MergeFaults)
MOTE_SIMULATED(MergeSums)
MOTE_SIMULATED(ThinStrands)

}  // namespace mote::kernels
