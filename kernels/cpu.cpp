// The CPU device: kernels are loaded by LLVM's ORC JIT, and called on the host's threads.
#include <fmt/format.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Support/MemoryBuffer.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mote/error.hpp>

#include "ir/builder.hpp"
#include "kernels/backend.hpp"
#include "kernels/codegen/pipeline.hpp"
#include "kernels/thread_pool.hpp"

namespace mote::kernels {
namespace {

// Two cache lines, since the hardware fetches them in pairs.
constexpr std::size_t alignment = 128;
// Touching a large population for the first time takes far fewer faults with these.
constexpr std::size_t huge_page = std::size_t{2} << 20;
// A spread launch is cut into this many pieces a thread, so that a slow thread holds up little.
constexpr std::int64_t pieces_per_thread = 8;
constexpr std::int64_t smallest_piece = 1024;

using Entry = void(std::int64_t begin, std::int64_t end, void* workspace, void* tables, const Word* words);

void check(llvm::Error error) {
  if (error) throw Error("cannot load the compiled model: " + llvm::toString(std::move(error)));
}

template <class T>
T checked(llvm::Expected<T> value) {
  check(value.takeError());
  return std::move(*value);
}

struct CpuKernel : Compiled {
  explicit CpuKernel(const codegen::Code& code)
      : jit(checked(llvm::orc::LLJITBuilder().setPlatformSetUp(llvm::orc::setUpInactivePlatform).create())) {
    needs = code.needs;
    check(jit->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(code.bytes)));
    run = checked(jit->lookup(codegen::kernel_name)).toPtr<Entry>();
    if (needs.table_rows > 0) tabulate = checked(jit->lookup(codegen::tabulate_name)).toPtr<Entry>();
  }

  std::unique_ptr<llvm::orc::LLJIT> jit;
  Entry* run = nullptr;
  Entry* tabulate = nullptr;
};

class CpuLauncher : public Launcher {
 public:
  CpuLauncher(Backend& backend, int threads) : backend_(&backend), workspaces_(threads) {}

  void launch(const Compiled& compiled, std::int64_t count, std::span<const Word> words) override {
    const auto& kernel = static_cast<const CpuKernel&>(compiled);
    void* tables = reserve(tables_, *backend_, kernel.needs.table_bytes);
    if (kernel.tabulate != nullptr) kernel.tabulate(0, kernel.needs.table_rows, nullptr, tables, words.data());
    const auto run = [&](int worker, std::int64_t begin, std::int64_t end) {
      kernel.run(begin, end, reserve(workspaces_[worker], *backend_, kernel.needs.workspace_bytes), tables,
                 words.data());
    };

    const std::int64_t threads = std::ssize(workspaces_);
    const std::int64_t piece = std::max(smallest_piece, Device::padded(count / (threads * pieces_per_thread)));
    const std::int64_t workers = std::min(threads, (count + piece - 1) / piece);
    if (workers == 1) {
      run(0, 0, count);
      return;
    }
    std::atomic<std::int64_t> next = 0;
    const auto work = [&](int worker) {
      for (auto begin = next.fetch_add(piece); begin < count; begin = next.fetch_add(piece)) {
        run(worker, begin, std::min(count, begin + piece));
      }
    };
    backend_->share(static_cast<int>(workers), std::cref(work));
  }

  void wait() override {}
  [[nodiscard]] void* stream() const override { return nullptr; }

 private:
  Backend* backend_;
  Memory tables_;
  std::vector<Memory> workspaces_;
};

class Cpu : public Backend {
 public:
  Cpu(int threads, CpuTarget target)
      : threads_(threads > 0 ? threads : available_threads()), target_(std::move(target)) {}

  [[nodiscard]] int threads() const override { return threads_; }
  void share(int workers, const std::function<void(int)>& work) override { pool_.run(workers, work); }

  void* allocate(std::size_t bytes) override {
    const std::size_t unit = bytes < huge_page ? alignment : huge_page;
    const std::size_t whole = (bytes + unit - 1) / unit * unit;
    void* data = std::aligned_alloc(unit, whole);
    if (data == nullptr) throw Error(fmt::format("out of memory: cannot allocate {} MB", bytes / 1'000'000));
    // Only advice: a kernel that refuses it gives small pages.
    if (unit == huge_page) madvise(data, bytes / unit * unit, MADV_HUGEPAGE);
    return std::memset(data, 0, bytes);
  }
  void release(void* data) noexcept override { std::free(data); }
  void copy(void* into, const void* from, std::size_t bytes) override {
    if (bytes > 0) std::memcpy(into, from, bytes);
  }

  std::unique_ptr<Compiled> compile(ir::Module module) override {
    return std::make_unique<CpuKernel>(codegen::cpu_code(*module.module, target_, codegen::Format::object));
  }
  std::unique_ptr<Launcher> launcher(Spread spread) override {
    return std::make_unique<CpuLauncher>(*this, spread == Spread::all_threads ? threads_ : 1);
  }

 private:
  int threads_;
  CpuTarget target_;
  ThreadPool pool_;
};

}  // namespace

std::unique_ptr<Backend> open_cpu(int threads, const CpuTarget& target) {
  return std::make_unique<Cpu>(threads, target);
}

std::string assembly_text(ir::Module module, const CpuTarget& target) {
  return codegen::cpu_code(*module.module, target, codegen::Format::text).bytes;
}

}  // namespace mote::kernels
