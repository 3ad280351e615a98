// The CUDA device: the driver compiles a kernel's PTX, and each thread takes one particle at a time.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <mote/error.hpp>

#include "ir/builder.hpp"
#include "kernels/backend.hpp"
#include "kernels/codegen/pipeline.hpp"
#include "kernels/driver.hpp"

#ifdef MOTE_CUDA
#include <cuda_runtime_api.h>
#endif

namespace mote::kernels {

std::string ptx_text(ir::Module module) { return codegen::gpu_code(*module.module).bytes; }

#ifdef MOTE_CUDA
namespace {

constexpr std::int64_t warp_size = 32;
// Even at 255 registers a thread, a block of this size fits.
constexpr std::int64_t block_size = 128;
// A grid has this many times the blocks that fit at once, so that the scheduler can even out slow particles.
constexpr std::int64_t waves = 4;
// Fewer threads run if their workspaces would take more.
constexpr std::int64_t workspace_budget = std::int64_t{2} << 30;

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  // The runtime keeps the error until it is read, and Thrust would take it for its own.
  cudaGetLastError();
  throw Error(fmt::format("CUDA cannot {}: {}", action, cudaGetErrorString(status)));
}

// Why no GPU can be opened, or nothing.
std::string obstacle() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return count > 0 ? "" : "no GPU was found";
  cudaGetLastError();
  if (status == cudaErrorInsufficientDriver) {
    return fmt::format("no GPU driver for CUDA {} or later was found", CUDART_VERSION / 1000);
  }
  return cudaGetErrorString(status);
}

struct Entry {
  const void* function = nullptr;
  std::int64_t most_blocks = 1;
};

struct CudaKernel : Compiled {
  explicit CudaKernel(codegen::Code code) : ptx(std::move(code.bytes)) {
    needs = code.needs;
    cudaLibrary_t loaded = nullptr;
    check(cudaLibraryLoadData(&loaded, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0), "load the model");
    library.reset(loaded);
    run = entry(codegen::kernel_name);
    if (needs.table_rows > 0) tabulate = entry(codegen::tabulate_name);
  }

  [[nodiscard]] Entry entry(const char* name) const {
    cudaKernel_t kernel = nullptr;
    check(cudaLibraryGetKernel(&kernel, library.get(), name), "find the model's kernel");
    // Loading is lazy, and asking for the attributes forces it.
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel), "compile the model");
    int device = 0;
    int processors = 0;
    int resident = 0;
    check(cudaGetDevice(&device), "find the GPU");
    check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device), "describe the GPU");
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, block_size, 0), "size the model's grid");
    return {kernel, waves * processors * std::max(resident, 1)};
  }

  std::string ptx;
  std::unique_ptr<CUlib_st, decltype(&cudaLibraryUnload)> library{nullptr, cudaLibraryUnload};
  Entry run;
  Entry tabulate;
};

class CudaLauncher : public Launcher {
 public:
  // A blocking stream, so that copies and fills on the default stream keep their order with its launches.
  explicit CudaLauncher(Backend& backend) : backend_(&backend) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreate(&stream), "create a stream");
    stream_.reset(stream);
  }

  void launch(const Compiled& compiled, std::int64_t count, std::span<const Word> words) override {
    const auto& kernel = static_cast<const CudaKernel&>(compiled);
    reserve(tables_, *backend_, kernel.needs.table_bytes);
    words = words.first(kernel.needs.words);
    if (kernel.needs.table_rows > 0) start(kernel.tabulate, kernel.needs.table_rows, 0, words);
    start(kernel.run, count, kernel.needs.workspace_bytes, words);
  }

  void wait() override { check(cudaStreamSynchronize(stream_.get()), "run the model"); }
  [[nodiscard]] void* stream() const override { return stream_.get(); }

 private:
  void start(const Entry& entry, std::int64_t count, std::int64_t workspace_bytes, std::span<const Word> words) {
    const std::int64_t room = workspace_budget / std::max<std::int64_t>(workspace_bytes, 1);
    const std::int64_t threads = std::min(count, room) < block_size ? warp_size : block_size;
    const std::int64_t blocks =
        std::max<std::int64_t>(1, std::min({(count + threads - 1) / threads, entry.most_blocks, room / threads}));
    reserve(workspace_, *backend_, blocks * threads * workspace_bytes);

    values_.assign({0, word(count), word(workspace_.data()), word(tables_.data())});
    values_.insert(values_.end(), words.begin(), words.end());
    addresses_.clear();
    for (Word& value : values_) addresses_.push_back(&value);
    check(cudaLaunchKernel(entry.function, dim3(blocks), dim3(threads), addresses_.data(), 0, stream_.get()),
          "launch the model");
  }

  Backend* backend_;
  std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> stream_{nullptr, cudaStreamDestroy};
  Memory tables_;
  Memory workspace_;
  std::vector<Word> values_;
  std::vector<void*> addresses_;
};

class Cuda : public Backend {
 public:
  Cuda() {
    if (const std::string reason = obstacle(); !reason.empty()) throw Error("cannot use the cuda device: " + reason);
    check(cudaFree(nullptr), "start on the GPU");
  }

  [[nodiscard]] int threads() const override { return 1; }
  void share(int /*workers*/, const std::function<void(int)>& work) override { work(0); }

  void* allocate(std::size_t bytes) override {
    void* data = nullptr;
    check(cudaMalloc(&data, bytes), fmt::format("allocate {} MB", bytes / 1'000'000));
    std::unique_ptr<void, decltype(&cudaFree)> owned(data, cudaFree);
    check(cudaMemset(data, 0, bytes), "clear memory");
    return owned.release();
  }
  // A launch may still be using the memory. A failure here lasts, so the next checked call reports it.
  void release(void* data) noexcept override {
    cudaDeviceSynchronize();
    cudaFree(data);
  }
  void copy(void* into, const void* from, std::size_t bytes) override {
    check(cudaMemcpy(into, from, bytes, cudaMemcpyDefault), "finish its work and copy memory");
  }

  std::unique_ptr<Compiled> compile(ir::Module module) override {
    return std::make_unique<CudaKernel>(codegen::gpu_code(*module.module));
  }
  std::unique_ptr<Launcher> launcher(Spread /*spread*/) override { return std::make_unique<CudaLauncher>(*this); }
};

}  // namespace

bool cuda_driver_present() { return access("/dev/nvidiactl", F_OK) == 0; }
bool cuda_available() { return obstacle().empty(); }
std::unique_ptr<Backend> open_cuda() { return std::make_unique<Cuda>(); }

// Without a GPU, opening the device says why.
void take_gpu(int place) {
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess && count > 0) check(cudaSetDevice(place % count), "take a GPU");
}

std::size_t cuda_free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "say how much memory is free");
  return free;
}

#else

bool cuda_driver_present() { return false; }
bool cuda_available() { return false; }
void take_gpu(int /*place*/) {}
std::size_t cuda_free_bytes() { return 0; }
std::unique_ptr<Backend> open_cuda() {
  throw Error("cannot use the cuda device: this mote was built without the CUDA toolkit");
}

#endif

}  // namespace mote::kernels
